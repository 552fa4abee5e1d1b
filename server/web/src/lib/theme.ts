import { computed, signal } from "@preact/signals";
import { preference } from "./preference";

export type Theme = "light" | "dark";

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const system = signal<Theme>(darkSystem.matches ? "dark" : "light");
darkSystem.addEventListener("change", ({ matches }) => {
  system.value = matches ? "dark" : "light";
});

export const chosenTheme = preference<Theme | "system">("theme", "system");
export const theme = computed(() => (chosenTheme.value === "system" ? system.value : chosenTheme.value));

theme.subscribe((name) => {
  document.documentElement.dataset.theme = name;
});

/** A colour of tokens.css, such as `accent`, for a canvas. Whoever calls it follows the theme. */
export function token(name: string): string {
  void theme.value;
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
