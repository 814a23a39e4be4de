// Draws the screen. Users' text is only ever set as textContent.
import { $, describeFailure, plural } from "./common.js";
import { drawNoWork, drawProgress, feedback } from "./crowd.js";
import { drawDialogControls, isWriting, labelOf } from "./dialog.js";
import { typeName } from "./editor.js";

const OUTCOMES = {
  accepted: "✓ Accepted", edited: "✓ Edited", written: "✓ Written", rejected: "✕ Rejected", planted: "Planted as wrong",
};
const TITLES = {
  practice: "Practice: this clip does not count, and you are told how you did.",
  scratch: "Write your own questions and answers for this clip (N), then go on to the next (S).",
};
const blindForm = $("#blind");

const enable = (action, enabled) =>
  document.querySelectorAll(`[data-do=${action}]`).forEach(button => { button.disabled = !enabled; });

export const openPairs = clip => clip.pairs.filter(pair => pair.status === "pending");

export function drawClip(clip, selected, editor) {
  const part = clip.end - clip.start < clip.duration ? ` · ${seconds(clip)}` : "";
  $("#clip-name").textContent = clip.name + part;
  const left = openPairs(clip).length;
  const unit = clip.pairs.some(pair => pair.dialog) || isWriting(clip) ? "turns" : "pairs";
  $("#pairs-title span").textContent = left ? `${left} of ${clip.pairs.length} ${unit} left` : isWriting(clip) ? "" : `All ${unit} judged`;
  drawDialogControls(clip, selected);
  $("#banner").textContent = TITLES[clip.kind] ?? "";
  $("#skip-label").textContent = left ? "Skip clip" : "Next clip";

  const shown = editor.pair && !clip.pairs.includes(editor.pair) ? [...clip.pairs, editor.pair] : clip.pairs;
  $("#pairs").replaceChildren(...shown.map((pair, index) => {
    const row = drawPair(clip, pair);
    row.dataset.index = index;
    if (pair === (editor.pair ?? selected)) row.setAttribute("aria-current", "true");
    if (pair === editor.pair) row.replaceChildren(editor.form);
    else if (pair === selected && pair.blind) $(".second-line", row).replaceChildren(blindForm);
    return row;
  }));
  $("span", blindForm).textContent = selected?.dialog ? "Answer" : "Show the proposed answer";
  $("#ask-another", blindForm).hidden = !selected?.dialog;
  if (selected?.blind && !editor.pair) blindForm.elements.answer.focus();
  $("#spoken").textContent = selected ? `${selected.content.question} ${selected.blind ? "" : selected.content.answer}` : "";
  $("#pairs [aria-current]")?.scrollIntoView({ block: "nearest" });
  drawSpan(clip, { ...selected?.content, ...selected?.draftSpan });
}

export function drawSpan(clip, span) {
  const share = time => `${(100 * time) / (clip.end - clip.start)}%`;
  const mark = $("#span-mark");
  mark.hidden = !isPart(clip, span);
  Object.assign(mark.style, { left: share(span.start - clip.start), width: share(span.end - span.start) });
}

function drawPair(clip, pair) {
  const row = $("#pair-template").cloneNode(true);
  const content = { ...pair.content, ...pair.draftSpan };
  const reason = pair.reason ? `: ${pair.reason.replace("_", " ")}` : "";
  row.removeAttribute("id");
  row.classList.add(pair.status, pair.part ?? "plain");
  const texts = {
    ".label": labelOf(clip, pair),
    ".question": pair.part === "options" ? `${content.question} (${pair.rightAnswer}) Are these four all wrong?` : pair.part === "description" ? "Q-BOT's description" : content.question,
    ".answer": pair.blind ? "You answer this one first" : content.answer,
    ".feedback": feedback(pair),
    ".mark": pair.mark ? `★ ${pair.mark}` : "",
    ".other span": pair.otherAnswer,
    ".outcome": pair.draftSpan ? "Accept to save the span" : (OUTCOMES[pair.status] ?? "") + reason,
    ".agreement": pair.agreement === null || (pair.blind && pair.dialog) ? "" : `${Math.round(100 * pair.agreement)}%`,
    ".type": content.type && !pair.part ? typeName(content.type) : "",
    ".span": isPart(clip, content) ? seconds(content) : "",
  };
  for (const selector in texts) $(selector, row).textContent = texts[selector];
  $(".span", row).hidden = !texts[".span"];
  $(".other", row).hidden = !hasOtherAnswer(pair) || pair.status !== "pending" || pair.blind;
  $(".feedback", row).classList.toggle("bad", texts[".feedback"].startsWith("Not"));
  if (texts[".feedback"] && !pair.told) notify((pair.told = texts[".feedback"]));
  return row;
}

export const hasOtherAnswer = ({ otherAnswer, content, proposed }) =>
  Boolean(otherAnswer) && otherAnswer !== content.answer && content.question === proposed.question;

const isPart = (clip, { start, end }) => start != null && (start !== clip.start || end !== clip.end);
const seconds = ({ start, end }) => `${start.toFixed(1)}–${end.toFixed(1)} s`;

export function drawQueue(queue, outbox, canUndo) {
  $("#work").hidden = !queue.current;
  $("#waiting").hidden = Boolean(queue.current);
  enable("back", Boolean(queue.previous));
  enable("undo", canUndo);
  $("#waiting .buttons").hidden = !queue.previous && !canUndo;
  if (queue.current?.taken) notify("Your hold on this clip ran out, and someone else has it too.");
  $("#activities").hidden = Boolean(queue.failure);
  if (queue.failure) $("#waiting h1").textContent = `Waiting for clips: ${describeFailure(queue.failure)}`;
  if (!queue.server) return;

  const { counts, activity, progress } = queue.server;
  if (progress) {
    drawProgress(progress);
    if (progress.finished) $("#waiting .buttons").hidden = true;
    return queue.current || queue.failure || drawNoWork(queue, outbox);
  }
  const coming = counts.unproposed ? `, ${counts.unproposed} on the way` : "";
  $("#queue-state").textContent = `${plural(counts.open, "clip")} to review${coming}`;
  if (queue.current || queue.failure) return;
  const busy = queue.outdated || counts.unproposed > 0 || activity.some(each => each.state === "open");
  const elsewhere = counts.open - counts.skipped;
  $("#waiting h1").textContent =
    activity.some(each => each.state === "failed") ? "The model has a problem. It will try again."
    : busy ? "The next clip is on its way"
    : !counts.total ? "There are no videos to review yet"
    : counts.skipped ? `Only the ${plural(counts.skipped, "clip")} that you skipped ${counts.skipped > 1 ? "are" : "is"} left`
    : elsewhere > 0 ? `Another tab or reviewer has the last ${plural(elsewhere, "clip")}, or must still judge ${elsewhere > 1 ? "them" : "it"}`
    : "Every clip is reviewed";
  $("#activities").replaceChildren(...activity.map(drawActivity));
  $("[data-do=reviewSkipped]").hidden = queue.outdated || !counts.skipped;
  $("#all-done").hidden = busy || !counts.total;
  $("#add-videos").hidden = busy;
}

function drawActivity({ text, state, fraction }) {
  const box = Object.assign(document.createElement("div"), { className: `activity ${state}`, textContent: text });
  if (fraction !== null) box.append(Object.assign(document.createElement("progress"), { value: fraction }));
  return box;
}

export function drawSaving({ unsaved, refused, failure }) {
  const stuck = unsaved.length > 0 && Boolean(failure);
  $("#save-state").classList.toggle("stuck", stuck);
  $("#save-state").textContent =
    stuck ? `${unsaved.length} unsaved (${describeFailure(failure)}). Kept here; retrying.`
    : unsaved.length ? `Saving ${unsaved.length}…` : "All saved";
  $("#refused").hidden = !refused.length;
  $("#refused span").textContent = refused
    .map(({ event, refusal }) => `Not saved: ${event.content?.question ?? event.action} (${refusal})`).join(" · ");
}

let fading;
export function notify(text) {
  $("#notice").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => { $("#notice").textContent = ""; }, 4000);
}
