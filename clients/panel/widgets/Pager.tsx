import { usePanel } from "../context";

export function Pager({ page, pages, onPage }: { page: number; pages: number; onPage: (page: number) => void }) {
  const { t } = usePanel();
  if (pages < 2) return null;
  const middle = Math.max(3, Math.min(page, pages - 2));
  const shown = [...new Set([1, middle - 1, middle, middle + 1, pages])].filter((number) => number <= pages);
  return (
    <nav class="pager" aria-label={t.pages}>
      <button disabled={page <= 1} aria-label={t.previous} onClick={() => onPage(page - 1)}>
        ‹ <span class="wide-only">{t.previous}</span>
      </button>
      {shown.map((number, index) => (
        <>
          {number - (shown[index - 1] ?? 0) > 1 && <span aria-hidden="true">…</span>}
          <button aria-label={t.page(number)} aria-current={number === page && "page"} onClick={() => onPage(number)}>
            {number}
          </button>
        </>
      ))}
      <button disabled={page >= pages} aria-label={t.next} onClick={() => onPage(page + 1)}>
        <span class="wide-only">{t.next}</span> ›
      </button>
    </nav>
  );
}
