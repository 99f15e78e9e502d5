import { useState } from "preact/hooks";
import { onKeys } from "./keys";

/** Asks again in place, since a webview may not open dialogs. Leaving the button, or Escape, cancels. */
export function ConfirmButton(props: { label: string; question: string; onConfirm: () => void }) {
  const [asking, setAsking] = useState(false);
  const cancel = () => setAsking(false);
  const press = (event: MouseEvent) => {
    // The second half of a double click is no decision.
    if (event.detail > 1) return;
    setAsking(!asking);
    if (asking) props.onConfirm();
  };
  return (
    <button
      class={asking ? "button danger" : "button"}
      onClick={press}
      onBlur={cancel}
      onKeyDown={(event) => onKeys(event, { Escape: cancel })}
    >
      {asking ? props.question : props.label}
    </button>
  );
}
