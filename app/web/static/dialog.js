// A dialog's turns are pairs. What is particular to them: they can be written again, and then arrive one by one.
import { $ } from "./common.js";

const LIVE = "clipquiz:live-dialog";

export const isWriting = clip => Object.values(clip?.dialogs ?? {}).some(dialog => dialog.writing);

// Drops the same turns as the server does.
export function goOn(clip, id, wanted) {
  const own = clip.pairs.filter(pair => pair.dialog === id);
  const lastJudged = own.findLastIndex(pair => pair.part === "round" && pair.status !== "pending");
  const dropped = own.slice(lastJudged + 1).filter(pair => pair.status === "pending");
  clip.pairs = clip.pairs.filter(pair => !dropped.includes(pair));
  own.forEach(pair => { pair.blind = false; });
  Object.assign(clip.dialogs[id], { finished: false, writing: true, live: wanted === "round" });
  sessionStorage.setItem(LIVE, wanted === "round" ? id : "");
}

// After a reload, or another reviewer, a dialog may be half written. Returns what to ask for, if anything.
export function takeUp(clip) {
  const [id, dialog] = Object.entries(clip.dialogs).find(([, each]) => !each.finished && each.mayGoOn) ?? [];
  if (!dialog || dialog.live !== undefined) return null;
  dialog.live = sessionStorage.getItem(LIVE) === id;
  const open = clip.pairs.filter(pair => pair.dialog === Number(id) && pair.status === "pending");
  if (dialog.live && open.length === 1) open[0].blind = true;
  else if (!dialog.writing) return [dialog.live ? "round" : "rest", id];
  return null;
}

export const liveDialog = clip => Object.keys(clip?.dialogs ?? {}).find(id => clip.dialogs[id].live && !clip.dialogs[id].finished);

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
  $("[data-do=answerLive] kbd").textContent = liveDialog(clip) ? "Esc" : "L";
  $("[data-do=answerLive] span").textContent = liveDialog(clip) ? "Let A-BOT answer" : "Answer the questions yourself";
  $("#writing").hidden = !isWriting(clip);
  $("#writing").textContent = dialog?.live ? "Q-BOT is thinking of a question…" : "The agents are writing the next round…";
}
