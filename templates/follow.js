// Fetches the page again whenever the history has changed, and keeps the reader's place in it.
let stamp = null;

function show(html) {
  const places = () => document.querySelectorAll(".scroll, details");
  const before = [...places()].map(({ scrollLeft, scrollTop, open }) => ({ scrollLeft, scrollTop, open }));
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  document.querySelector("main").replaceWith(fresh);
  places().forEach((element, index) => Object.assign(element, before[index]));
}

async function follow() {
  const began = performance.now();
  try {
    // Somebody who is copying a setting would lose the selection.
    if (!document.hidden && getSelection().isCollapsed) {
      const headers = stamp ? { "If-None-Match": stamp } : {};
      const answer = await fetch(location.href, { headers, cache: "no-store" });
      if (answer.status === 200) {
        show(await answer.text());
        stamp = answer.headers.get("ETag");
      }
      document.getElementById("stale").hidden = answer.status < 400;
    }
  } catch {
    document.getElementById("stale").hidden = false;
  }
  // A page that is slow to draw is drawn less often, to leave the machine to the training.
  setTimeout(follow, Math.max(1000, 4 * (performance.now() - began)));
}

setTimeout(follow, 1000);
