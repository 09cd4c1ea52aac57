// The server draws every page. This only keeps a slow answer from taking the page, or the focus, away.
"use strict";

const IN_PLACE = { "X-In-Place": "1" };
const FOLLOW_MS = 1500;
const UNREACHABLE = "The server did not answer. What you typed is still here, so you can try again.";
const find = (selector, within = document) => within.querySelector(selector);
const words = (node) => node.textContent.replace(/\s+/g, " ").trim();

function say(text) {
  // A new node each time, so that the same words are spoken again.
  find("#announcer").replaceChildren(paragraph(text, ""));
}

function paragraph(text, className) {
  return Object.assign(document.createElement("p"), { textContent: text, className });
}

async function resultOf(response) {
  return find("[data-result]", new DOMParser().parseFromString(await response.text(), "text/html"));
}

function show(target, result) {
  const heldFocus = target.contains(document.activeElement);
  target.replaceChildren(result);
  if (heldFocus) target.focus();
  say(words(find("[data-say]", result) ?? result));
}

// A button with data-into sends its form, and the answer goes into the element of that id.
async function sendInPlace(button, { quietly = false } = {}) {
  if (button.ariaDisabled) return;
  const target = document.getElementById(button.dataset.into);
  const url = button.getAttribute("formaction") ?? button.form.getAttribute("action");
  button.ariaDisabled = "true";
  target.replaceChildren(paragraph(button.dataset.wait, "waiting"));
  if (!quietly) say(button.dataset.wait);
  try {
    const body = new FormData(button.form, button);
    const response = await fetch(url, { method: "POST", body, headers: IN_PLACE });
    if (response.status === 204) return location.assign(response.headers.get("Location"));
    const result = (await resultOf(response)) ?? paragraph(UNREACHABLE, "panel bad");
    if (quietly && response.ok) {
      target.replaceChildren(result);
      say(button.dataset.ready);
    } else {
      show(target, result);
    }
    if (response.ok && "once" in button.dataset) {
      if (document.activeElement === button) target.focus();
      button.remove();
    }
  } catch {
    show(target, paragraph(UNREACHABLE, "panel bad"));
  } finally {
    button.ariaDisabled = null;
  }
}

// Only the bar and its label change while a training runs, and only a new stage is spoken.
async function follow(running) {
  const now = await fetch(running.dataset.follow, { headers: IN_PLACE })
    .then((response) => (response.status < 500 ? resultOf(response) : null))
    .catch(() => null);
  if (now && !now.dataset.follow) return show(document.getElementById(running.dataset.into), now);
  if (now) {
    const [bar, newBar] = [running, now].map((each) => find("progress", each));
    const [stage, newStage] = [running, now].map((each) => find("[data-stage]", each));
    if (newBar.position >= 0) Object.assign(bar, { max: newBar.max, value: newBar.value });
    if (words(stage) !== words(newStage)) say((stage.textContent = words(newStage)));
  }
  setTimeout(follow, FOLLOW_MS, running);
}

function reveal(button) {
  const image = find("img", button.parentElement);
  const verb = find("span", button);
  [image.src, image.dataset.otherSrc] = [image.dataset.otherSrc, image.src];
  [image.alt, image.dataset.otherAlt] = [image.dataset.otherAlt, image.alt];
  [verb.textContent, button.dataset.otherText] = [button.dataset.otherText, verb.textContent];
  say(verb.textContent === "Blur" ? "The image is shown." : "The image is blurred.");
  const bySight = find("[data-on-reveal] [value=image]");
  if (bySight) {
    bySight.checked = true;
    // Once, so that it never overrules the rater's own answer.
    delete bySight.closest("[data-on-reveal]").dataset.onReveal;
  }
}

async function copy(button) {
  const field = document.getElementById(button.dataset.copy);
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    say("Copied.");
    button.textContent = "Copied";
  } catch {
    field.focus();
    say("The token is selected. Copy it with your keyboard.");
  }
}

// The clock starts again after five minutes away from the images.
function remindOfBreaks(reminder) {
  const now = Date.now();
  const clock = JSON.parse(sessionStorage.reviewing ?? "{}");
  let since = now - clock.last < 5 * 60_000 ? clock.since : now;
  const remind = () => {
    reminder.hidden = false;
    say(words(reminder));
    since = Date.now();
  };
  addEventListener("pagehide", () => (sessionStorage.reviewing = JSON.stringify({ since, last: Date.now() })));
  setTimeout(remind, since + reminder.dataset.breakAfter * 60_000 - now);
}

document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) {
    event.preventDefault();
  } else if (button?.dataset.into) {
    event.preventDefault();
    sendInPlace(button);
  } else if ("guarded" in event.target.dataset) {
    event.target.dataset.guarded = "";
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-reveal]")) reveal(button);
  if (button?.matches("[data-copy]")) copy(button);
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-guarded]")) target.form.dataset.guarded = "changed";
});

addEventListener("beforeunload", (event) => {
  if (find("[data-guarded=changed]")) event.preventDefault();
});

// The server writes these keys into the page only for someone who has switched them on.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  find(`[aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`)?.click();
});

for (const button of document.querySelectorAll("[data-ready]")) sendInPlace(button, { quietly: true });
for (const running of document.querySelectorAll("[data-follow]")) setTimeout(follow, FOLLOW_MS, running);
for (const reminder of document.querySelectorAll("[data-break-after]")) remindOfBreaks(reminder);
