import { Shared } from './shared.js';

const KEY = 'crawld-theme';
const system = matchMedia('(prefers-color-scheme: dark)');

export const isDark = new Shared(false);

export function applyTheme(): void {
  const chosen = localStorage.getItem(KEY);
  isDark.set(chosen === null ? system.matches : chosen === 'dark');
  document.documentElement.dataset.theme = isDark.value ? 'dark' : 'light';
}

/** Choosing what the system has goes back to following it. */
export function switchTheme(): void {
  if (isDark.value !== system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, isDark.value ? 'light' : 'dark');
  applyTheme();
}

system.addEventListener('change', applyTheme);
