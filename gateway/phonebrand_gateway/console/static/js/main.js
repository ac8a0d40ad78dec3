// Signs in, and shows the page that the address names.

import { api, session } from "./api.js";
import { fill, h } from "./dom.js";
import { batchesPage } from "./pages/batches.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { overviewPage } from "./pages/overview.js";
import { reviewPage } from "./pages/review.js";
import { signInPage } from "./pages/sign-in.js";
import { tryPage } from "./pages/try.js";

// The roles besides admin. They only tidy the menu: the gateway decides what a key may do.
const PAGES = [
  { path: "overview", title: "Overview", show: overviewPage, roles: ["reviewer", "read-only"] },
  { path: "try", title: "Try it", show: tryPage, roles: ["kiosk"] },
  { path: "jobs", title: "Jobs", show: jobsPage, showOne: jobPage, roles: ["kiosk", "reviewer"] },
  { path: "batches", title: "Batches", show: batchesPage, roles: ["reviewer"] },
  { path: "review", title: "Review", show: reviewPage, roles: ["reviewer"] },
];

const [nav, account, main] = ["nav", ".account", "main"].map((it) => document.querySelector(it));
let me = null;
let visit = new AbortController();

function may(...roles) {
  return ["admin", ...roles].includes(me.role);
}

async function route() {
  visit.abort();
  visit = new AbortController();
  const root = h("div.stack");
  fill(main, root);
  if (!me) return signInPage(root, signIn);

  const [, path, id, query] = location.hash.match(/^#\/(\w+)(?:\/(\w+))?(?:\?(.*))?$/) ?? [];
  const pages = PAGES.filter((page) => may(...page.roles));
  const page = pages.find((page) => page.path === path) ?? pages[0];
  const link = (to) =>
    h("a", { href: `#/${to.path}`, "aria-current": to === page && "page" }, to.title);
  fill(nav, pages.map(link));
  document.title = `${page.title} · phonebrand`;
  try {
    const show = (id && page.showOne) || page.show;
    await show(root, { id, query: new URLSearchParams(query), signal: visit.signal, may });
  } catch (error) {
    fill(root, h("p.card.empty", error.message));
  }
}

async function signIn(key) {
  session.key = key;
  me = await api("GET", "me");
  const leave = key && h("button.quiet", { onclick: signOut }, "Sign out");
  fill(account, h("span", { title: me.role }, me.name), leave);
  route();
}

function signOut() {
  visit.abort(); // while the key can still hand a photo back
  me = session.key = null;
  fill(nav);
  fill(account);
  route();
}

addEventListener("hashchange", route);
addEventListener("unauthorized", () => me && signOut());
signIn(session.key).catch(route); // a fleet may need no key
