// Keys, playback and "tick all" on the pages that are otherwise plain forms.
import { $ } from "./common.js";
import "./theme.js";

if (localStorage.getItem("clipquiz:dark") === null) {
  document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
}

addEventListener("keydown", ({ key, target, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey || target.closest("input, select")) return;
  $(`[data-key="${CSS.escape(key.toLowerCase())}"]`)?.click();
});

addEventListener("click", event => {
  const { target } = event;
  if (target.id === "all") document.querySelectorAll("[name=keys]").forEach(box => { box.checked = target.checked; });
  if (!target.matches("[data-play]")) return;
  event.preventDefault();
  Object.assign($("video"), { src: target.href }).play().catch(() => {});
});
