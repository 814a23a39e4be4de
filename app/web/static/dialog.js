// A dialog's turns are pairs. What is particular to them: they can be written again, and then arrive one by one.
import { $ } from "./common.js";

export const isWriting = clip => Object.values(clip?.dialogs ?? {}).some(dialog => dialog.writing);

// Drops the same turns as the server does.
export function goOn(clip, id, wanted) {
  const own = clip.pairs.filter(pair => pair.dialog === id);
  const lastJudged = own.findLastIndex(pair => pair.part === "round" && pair.status !== "pending");
  const dropped = own.slice(lastJudged + 1).filter(pair => pair.status === "pending");
  clip.pairs = clip.pairs.filter(pair => !dropped.includes(pair));
  own.forEach(pair => { pair.blind = false; });
  Object.assign(clip.dialogs[id], { finished: false, writing: true, live: wanted === "round" });
}

// Returns whether anything changed.
export function takeInTurns(clip, fresh) {
  const wasWriting = isWriting(clip);
  const arrived = fresh.pairs.filter(turn => clip.dialogs[turn.dialog] && !clip.pairs.some(pair => pair.id === turn.id));
  for (const turn of arrived) {
    turn.blind = clip.dialogs[turn.dialog].live && turn.part === "round";
    const before = clip.pairs.findLastIndex(pair => pair.dialog === turn.dialog && pair.part === "round");
    clip.pairs.splice(before + 1, 0, turn);
  }
  for (const id in clip.dialogs) Object.assign(clip.dialogs[id], fresh.dialogs[id]);
  return arrived.length > 0 || wasWriting !== isWriting(clip);
}

export function labelOf(clip, pair) {
  if (pair.part !== "round" || pair.status === "rejected") return "";
  return clip.pairs.filter(each => each.dialog === pair.dialog && each.status !== "rejected").indexOf(pair) + 1;
}

export function drawDialogControls(clip, selected) {
  const dialog = clip.dialogs[selected?.dialog] ?? Object.values(clip.dialogs)[0];
  $("#dialog-controls").hidden = !dialog?.mayGoOn;
  $("[data-do=answerLive] span").textContent = dialog?.live ? "Let A-BOT answer" : "Answer the questions yourself";
  $("#writing").hidden = !isWriting(clip);
  $("#writing").textContent = dialog?.live ? "Q-BOT is thinking of a question…" : "The agents are writing the next round…";
}
