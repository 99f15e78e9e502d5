import { useLayoutEffect, useState } from "preact/hooks";
import type { Host } from "./host";
import { en, type Texts } from "./locales/en";
import { zh } from "./locales/zh";

function useStored(key: string, fallback: string): [string, (value: string) => void] {
  const [value, setValue] = useState(() => {
    try {
      return localStorage.getItem(key);
    } catch {
      // Storage is switched off: the choice lasts for this visit.
      return null;
    }
  });
  const store = (next: string) => {
    setValue(next);
    localStorage.setItem(key, next);
  };
  return [value ?? fallback, store];
}

export function useTexts(host: Host): [Texts, () => void] {
  const [stored, store] = useStored("codesearch.locale", navigator.language);
  const texts = (host.locale ?? stored).startsWith("zh") ? zh : en;
  useLayoutEffect(() => {
    document.documentElement.lang = texts.locale;
  }, [texts]);
  return [texts, () => store((texts === zh ? en : zh).locale)];
}

/** Follows the system until the user chooses. Returns whether it is dark, and the switch. */
export function useTheme(): [boolean, () => void] {
  const [system] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [systemIsDark, setSystemIsDark] = useState(system.matches);
  system.onchange = () => setSystemIsDark(system.matches);
  const [theme, store] = useStored("codesearch.theme", systemIsDark ? "dark" : "light");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return [theme === "dark", () => store(theme === "dark" ? "light" : "dark")];
}
