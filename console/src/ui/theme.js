const NAME = "semel-theme";

const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(NAME) ?? "";
}

/** Switching back to the system's theme follows the system again. */
export function toggleTheme() {
  const next = (localStorage.getItem(NAME) ?? systemTheme()) === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(NAME);
  else localStorage.setItem(NAME, next);
  applyTheme();
}
