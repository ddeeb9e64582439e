// Keeps a page current by fetching it again, for as long as the server marks it as live.
// It changes only the nodes that differ, so that scroll, focus and selection stay as they are.

function isSameKind(shown, fresh) {
  return shown.nodeName === fresh.nodeName && (shown.id ?? "") === (fresh.id ?? "");
}

function updateAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  updateAttributes(shown, fresh);
  let next = shown.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    // A node with an id is looked for further on. What stands before it has gone or will be made anew.
    let match = next;
    while (wanted.id && match && !isSameKind(match, wanted)) match = match.nextSibling;
    if (!match || !isSameKind(match, wanted)) {
      shown.insertBefore(wanted, next);
      continue;
    }
    while (next !== match) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    update(match, wanted);
    next = match.nextSibling;
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}

// load returns the id of the notice to show, or nothing if the page is now current.
async function load(shown) {
  let reply, text;
  try {
    reply = await fetch(location.origin + location.pathname + location.search, { headers: { Accept: "text/html" } });
    text = await reply.text();
  } catch {
    return "offline";
  }
  if (reply.status === 401) return "logged-out";
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!reply.ok || !page.querySelector("main")) return "refused";
  document.title = page.title;
  update(shown, page.querySelector("main"));
}

async function refresh() {
  const shown = document.querySelector("main");
  if (!shown.hasAttribute("data-live")) return;
  if (!document.hidden && !shown.querySelector(":is(button, a):active")) {
    const trouble = await load(shown);
    for (const notice of document.querySelectorAll(".trouble")) notice.hidden = notice.id !== trouble;
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 1000);
