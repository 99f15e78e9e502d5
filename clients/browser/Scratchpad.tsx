// A web page has no editor to insert into, so it offers a scratchpad for collecting snippets.

import { render } from "preact";
import { IconButton } from "../panel/widgets/Icon";
import { fitToCursor } from "../shared/indentation";
import "./scratchpad.css";

const TEXTS = {
  en: { title: "Scratchpad", hint: "Inserted code collects here until you leave the page.", close: "Close" },
  zh: { title: "草稿板", hint: "插入的代码会汇集在这里，离开页面后清空。", close: "关闭" },
};

const pad = document.createElement("aside");
pad.className = "scratchpad";

export function insertIntoScratchpad(code: string): void {
  const t = document.documentElement.lang.startsWith("zh") ? TEXTS.zh : TEXTS.en;
  const origin = document.activeElement as HTMLElement | null;
  const close = () => {
    pad.hidden = true;
    origin?.focus();
  };
  render(
    <>
      <header>
        <h2>{t.title}</h2>
        <p class="muted">{t.hint}</p>
        <IconButton icon="close" label={t.close} onClick={close} />
      </header>
      <textarea aria-label={t.title} wrap="off" spellcheck={false} />
    </>,
    pad,
  );
  pad.hidden = false;
  if (!pad.isConnected) document.body.append(pad);

  const editor = pad.lastElementChild as HTMLTextAreaElement;
  const before = editor.value.slice(0, editor.selectionStart);
  const fitted = fitToCursor(code, before.slice(before.lastIndexOf("\n") + 1));
  const atEnd = editor.selectionEnd === editor.value.length;
  editor.focus();
  // The only way to edit a text area that Undo knows of.
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  document.execCommand("insertText", false, atEnd ? `${fitted}\n` : fitted);
  origin?.focus();
}
