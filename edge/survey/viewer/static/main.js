// The frame around the pages: tabs, the survey's summary, and watching the log for changes.

import { get, post } from "./api.js";
import { button, el, empty, fill, refill, toast } from "./dom.js";
import { levels } from "./format.js";
import { listen, showKeys } from "./keys.js";
import { cracksPage } from "./pages/cracks.js";
import { framesPage } from "./pages/frames.js";
import { mosaicPage } from "./pages/mosaic.js";
import { planPage } from "./pages/plan.js";
import { retakesPage } from "./pages/retakes.js";
import { reviewProgress, surveysPage } from "./pages/surveys.js";
import { currentRoute, go, link, remember } from "./route.js";

const PULSE_MS = 1000;
const TABS = [
  ["cracks", "Cracks", cracksPage],
  ["frames", "Frames", framesPage],
  ["mosaic", "Mosaic", mosaicPage],
  ["plan", "Plan", planPage],
  ["retake", "Retake", retakesPage],
];
const [main, nav, picker, progress, banner] = ["main", "nav", "#survey", "#progress", "#banner"].map(
  (selector) => document.querySelector(selector),
);

let log, page, pulse, summary, shownMerge;
let outOfTouch = false;

const showFailure = (error) => toast(error.message, { failure: true });
const latestMerge = () => pulse.merged_at[currentRoute().survey];

async function readLog() {
  log = await get("log");
  for (const [grade, level] of Object.entries(log.levels)) levels.set(grade, level);
  refill(picker, log.surveys, () => log.surveys.map((name) => el("option", { value: name }, name)));
  picker.value = currentRoute().survey ?? "";
}

/** A page has `nodes`, `open()` and `update({ listed })`, and may have `keys()`, `idle()` and `onSummary(summary)`. */
async function openPage() {
  if (!location.hash && log.surveys.length === 1) remember({ page: "cracks", survey: log.surveys[0] });
  const route = currentRoute();
  const tab = route.survey === undefined ? undefined : TABS.find(([name]) => name === route.page);
  const anchor = ([name, label]) =>
    el("a", { href: link({ page: name, survey: route.survey }), ariaCurrent: name === route.page }, label);
  fill(nav, tab && TABS.map(anchor));
  Object.assign(picker, { hidden: !tab, value: route.survey });
  document.title = tab ? `${route.survey}: ${tab[1]}` : `${log.folder}: Surveys`;
  shownMerge = latestMerge();
  const opened = (page = (tab?.[2] ?? surveysPage)(route, log));
  fill(main, page.nodes);
  showSummary(tab && summary?.survey === route.survey ? summary : null);
  try {
    await page.open();
  } catch (error) {
    if (page !== opened) return;
    fill(main, empty("This page cannot be shown", error.message));
    page = { failed: true, update: openPage };
    return;
  }
  if (!summary) await readSummary();
}

async function readSummary() {
  const { survey } = currentRoute();
  const read = nav.children.length > 0 && !page.failed && (await get("summary", { survey }));
  if (read && survey === currentRoute().survey) showSummary(read);
}

function showSummary(latest) {
  summary = latest;
  fill(progress, summary && reviewProgress(summary));
  if (summary) page.onSummary?.(summary);
  showBanner();
}

function showBanner(trouble) {
  const { running, progress: stage } = pulse.merge;
  const stale =
    summary?.stale &&
    "This survey has changed since it was merged, so some cracks may be listed more than once.";
  const text = trouble ?? (running ? `Merging: ${stage}` : stale || "");
  const again = button("Merge again", null, () => post("merge", { survey: summary.survey }));
  refill(banner, text, () => (text === stale ? [text, again] : text ? [text] : []));
}

async function watch() {
  const before = pulse;
  try {
    pulse = await get("pulse");
  } catch (error) {
    outOfTouch = true;
    return showBanner(`No contact: ${error.message}.`);
  }
  const changed = (key) => JSON.stringify(pulse[key]) !== JSON.stringify(before[key]);
  const listed = changed("frames") || outOfTouch;
  outOfTouch = false;
  showBanner();
  if (pulse.merge.error && pulse.merge.failures !== before.merge.failures)
    toast(pulse.merge.error, { failure: true });
  if (listed) await readLog();
  if (latestMerge() !== shownMerge && (page.idle?.() ?? true)) {
    summary = null;
    await openPage();
  } else if (listed || changed("reviews") || changed("merged_at")) {
    await page.update({ listed });
    await readSummary();
  }
}

async function watchForEver() {
  const started = performance.now();
  if (!document.hidden) await watch().catch(showFailure);
  // A rig that is slow to answer is left most of its time for capturing.
  setTimeout(watchForEver, Math.max(PULSE_MS, Math.min(4 * (performance.now() - started), 10 * PULSE_MS)));
}

addEventListener("unhandledrejection", ({ reason }) => showFailure(reason));
picker.onchange = () => (picker.blur(), go({ page: currentRoute().page, survey: picker.value }));
document.querySelector("#help").onclick = showKeys;
listen(() => ({
  "?": showKeys,
  ...Object.fromEntries([...nav.children].map((anchor, index) => [index + 1, () => anchor.click()])),
  ...page?.keys?.(),
}));

[pulse] = await Promise.all([get("pulse"), readLog()]);
addEventListener("hashchange", openPage);
await openPage();
setTimeout(watchForEver, PULSE_MS);
