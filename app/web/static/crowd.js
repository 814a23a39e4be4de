// What only other people than the owner see: their progress, feedback in practice, and the way out.
import { $, describeFailure, post } from "./common.js";

export function drawProgress({ done, quota }) {
  $("#queue-state").textContent = quota ? `${Math.min(done, quota)} of ${quota} pairs` : `${done} pairs judged`;
  Object.assign($("#quota"), { hidden: !quota, max: quota || 1, value: done });
}

export function drawNoWork(queue, outbox) {
  const { progress: { done, quota, finished }, counts } = queue.server;
  const complete = finished || (quota && done >= quota);
  $("#waiting h1").textContent =
    queue.outdated || outbox.unsaved.length ? "Saving your work…"
    : complete ? "That is all. Thank you!"
    : counts.skipped ? "Only clips that you skipped are left"
    : quota ? "There are no more clips for you. That is not your fault, and you can finish now."
    : "There is nothing to review just now. Thank you!";
  const settled = !queue.outdated && !outbox.unsaved.length;
  $("[data-do=reviewSkipped]").hidden = !settled || complete || !counts.skipped;
  $("[data-do=finish]").hidden = !settled || !quota || (!complete && counts.skipped > 0) || !$("#code").hidden;
}

export async function finish(queue, outbox) {
  await outbox.flush();
  if (outbox.unsaved.length) return;
  const reply = await post("api/finish", {}).catch(error => ({ notYet: `Try again: ${describeFailure(error)}.` }));
  $("#not-yet").textContent = reply.notYet ?? "";
  if (reply.code) {
    $("#code b").textContent = reply.code;
    Object.assign($("#code a"), { href: reply.returnTo, hidden: !reply.returnTo });
    $("#code").hidden = false;
    $("#code").focus();
  }
  queue.previous = null; // the work that is left may be on that very clip
  queue.sync();
}

export function feedback({ right, status }) {
  if (right === undefined || status === "pending") return "";
  if (right) return status === "rejected" ? "Not quite: this pair is right." : "Correct: this pair is right.";
  return status === "accepted" ? "Not quite: this pair is wrong." : "Correct: this pair is wrong.";
}
