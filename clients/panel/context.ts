import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Identity } from "../shared/protocol";
import type { Bridge } from "./host";
import type { Route } from "./route";
import type { Texts } from "./locales/en";

export interface Panel {
  bridge: Bridge;
  t: Texts;
  /** Unknown while signed out, and in a host without the feature "repositories". */
  identity: Identity | undefined;
  navigate: (route: Route, replace?: boolean) => void;
  /** Tells the user how an action ended: the given words, or why it failed. */
  report: (action: Promise<unknown>, success?: string) => void;
}

export const PanelContext = createContext<Panel | undefined>(undefined);

export function usePanel(): Panel {
  const panel = useContext(PanelContext);
  if (!panel) throw new Error("usePanel needs a PanelContext");
  return panel;
}
