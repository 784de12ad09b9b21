const NAME = "semel-token";
const IN_ADDRESS = "#token=";

/** The admin token, which lasts as long as the tab. It is never a cookie, so no other page can have it sent. */
export const session = {
  token: () => sessionStorage.getItem(NAME),

  /** @param {string} token */
  keep: (token) => sessionStorage.setItem(NAME, token),

  forget: () => sessionStorage.removeItem(NAME),

  /** Takes a token out of the address, and out of the entry that Back would return to. */
  takeFromAddress() {
    if (!location.hash.startsWith(IN_ADDRESS)) return null;
    const written = location.hash.slice(IN_ADDRESS.length);
    history.replaceState(null, "", "#/");
    try {
      return decodeURIComponent(written);
    } catch {
      return written;
    }
  },
};
