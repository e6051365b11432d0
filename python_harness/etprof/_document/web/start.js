const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** The theme is the reader's own, so it stays out of links. A sandboxed page has no storage. */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("etprof-theme", theme);
    return localStorage.getItem("etprof-theme");
  } catch {
    return theme;
  }
}

function showTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
  document.dispatchEvent(new Event("themechange"));
}

async function start(main) {
  document.documentElement.dataset.theme = storedTheme() ?? "";
  if (main.dataset.packed) {
    const bytes = Uint8Array.from(atob(main.dataset.packed), (character) => character.charCodeAt(0));
    main.innerHTML = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }
  refresh();
  main.ariaBusy = false;
  addEventListener("popstate", refresh);
  prefersDark.addEventListener("change", () => showTheme());
  document.getElementById("theme").addEventListener("click", () => {
    const theme = document.documentElement.dataset.theme;
    showTheme(storedTheme((theme ? theme === "dark" : prefersDark.matches) ? "light" : "dark"));
  });
}

start(document.querySelector("main"));
