export function formatTime(epochMs: number, locale: string): string {
  return new Date(epochMs).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
}
