import { Api } from "./lib/api.js";
import { session } from "./lib/session.js";
import { showShell } from "./shell.js";
import { applyTheme } from "./ui/theme.js";
import { showLogin } from "./views/login.js";

let screen = new AbortController();

/** Ends whatever is on the screen, with its requests and shortcuts. */
function nextScreen() {
  screen.abort();
  screen = new AbortController();
  return screen.signal;
}

/** @param {{token?: string | null, problem?: string}} start A token to try at once, or why the last one ended. */
function askForToken(start) {
  const signal = nextScreen();
  showLogin(start, async (token) => {
    const info = await new Api(token).info(signal);
    session.keep(token);
    const api = new Api(token, () => signOut("The gateway no longer accepts that token. It may have a new one."));
    showShell({ api, info }, nextScreen(), signOut);
  });
}

/** @param {string} [problem] */
function signOut(problem) {
  session.forget();
  askForToken({ problem });
}

// Added before the router's listener, which so never sees a token.
addEventListener("hashchange", () => {
  const token = session.takeFromAddress();
  if (token) askForToken({ token });
});

applyTheme();
askForToken({ token: session.takeFromAddress() ?? session.token() });
