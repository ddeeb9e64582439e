// Keeps a page current by fetching it again, for as long as the server marks it as live.
async function refresh() {
  const shown = document.querySelector("main");
  if (!shown.hasAttribute("data-live")) return;
  if (!document.hidden && getSelection().isCollapsed && !shown.querySelector("button:active")) {
    try {
      const reply = await fetch(location.origin + location.pathname);
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
      for (const open of shown.querySelectorAll("details[open]")) fresh.querySelector("#" + open.id)?.setAttribute("open", "");
      if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
      document.querySelector("#offline").hidden = true;
    } catch {
      document.querySelector("#offline").hidden = false;
    }
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
