import * as vscode from "vscode";
import { fitToCursor } from "../../shared/indentation";
import { Failure } from "../../shared/protocol";
import { COPY_SCHEME } from "./files";

/** Replaces each selection with the code, as one undo step. VS Code converts the line ends. */
export async function insertAtCursor(code: string): Promise<void> {
  // Looking at a hit makes its read-only copy the active editor; the user's own file may still be beside it.
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (candidate) => candidate && ![COPY_SCHEME, "output"].includes(candidate.document.uri.scheme),
  );
  if (!editor) {
    throw new Failure(
      "FAILED_PRECONDITION",
      vscode.l10n.t("Open a file and place the cursor where the code should go."),
    );
  }
  const style = { insertSpaces: Boolean(editor.options.insertSpaces), tabSize: Number(editor.options.tabSize) };
  const edited = await editor.edit((edit) => {
    for (const selection of editor.selections) {
      const line = editor.document.lineAt(selection.start.line);
      // A selection of whole lines takes their indentation with it, so that is put back.
      const kept = line.text.slice(0, selection.start.character);
      const indent = selection.isEmpty ? "" : line.text.slice(kept.length, line.firstNonWhitespaceCharacterIndex);
      const lineEnd = !selection.isSingleLine && selection.end.character === 0 ? "\n" : "";
      edit.delete(selection);
      edit.insert(selection.start, indent + fitToCursor(code, kept + indent, style) + lineEnd);
    }
  });
  if (!edited) throw new Failure("FAILED_PRECONDITION", vscode.l10n.t("This editor cannot be changed."));
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}
