import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { usePanel } from "../context";
import { Icon, IconButton } from "../widgets/Icon";
import { onKeys } from "../widgets/keys";

const MAX_ROWS = 6;

interface Props {
  input: RefObject<HTMLTextAreaElement | null>;
  query: string;
  busy: boolean;
  onEdit: (query: string) => void;
  onSubmit: () => void;
  onBlur: () => void;
  onDown: () => void;
}

/** A text area, so that pasted code keeps its lines. */
export function QueryBox({ input, query, busy, onEdit, onSubmit, onBlur, onDown }: Props) {
  const { t } = usePanel();
  const composing = useRef(false);
  const [focused, setFocused] = useState(false);

  // Not a controlled input: a render during a composition would wipe the unfinished pinyin.
  useLayoutEffect(() => {
    if (input.current && input.current.value !== query) input.current.value = query;
  }, [query]);

  const keyDown = (event: KeyboardEvent) => {
    if (event.shiftKey) return;
    const onLastLine = !query.includes("\n", input.current?.selectionEnd);
    onKeys(event, { Enter: onSubmit, ArrowDown: onLastLine ? onDown : undefined });
  };
  const clear = () => {
    onEdit("");
    input.current?.focus();
  };

  return (
    <div class={busy ? "query busy" : "query"} role="search">
      <Icon name="search" />
      <textarea
        ref={input}
        rows={Math.min(query.split("\n").length, MAX_ROWS)}
        class={query.includes("\n") ? "pasted" : undefined}
        wrap="off"
        aria-label={t.queryLabel}
        placeholder={t.queryHint}
        spellcheck={false}
        autocapitalize="off"
        autocomplete="off"
        enterkeyhint="search"
        onInput={(event) => {
          if (!composing.current) onEdit(event.currentTarget.value);
        }}
        onCompositionStart={() => (composing.current = true)}
        onCompositionEnd={(event) => {
          composing.current = false;
          onEdit(event.currentTarget.value);
        }}
        onKeyDown={keyDown}
        onFocus={() => setFocused(true)}
        onBlur={() => {
          setFocused(false);
          onBlur();
        }}
      />
      {query ? <IconButton icon="close" label={t.clearQuery} onClick={clear} /> : !focused && <kbd aria-hidden>/</kbd>}
    </div>
  );
}
