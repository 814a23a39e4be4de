// The form that takes a pair's place while it is edited or written.
import { $ } from "./common.js";

export class Editor {
  form = $("#editor");
  pair = null;
  #clip;

  constructor({ types, maxCharacters }, onSave) {
    const { question, answer, end } = this.form.elements;
    this.types = types;
    question.maxLength = answer.maxLength = maxCharacters;
    this.form.addEventListener("input", () => end.setCustomValidity(""));
    answer.addEventListener("keydown", event => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      this.form.requestSubmit();
    });
    this.form.addEventListener("submit", event => {
      event.preventDefault();
      const content = this.#content();
      if (!content.answer) return Object.assign(answer, { value: "" }).reportValidity();
      if (content.start === null || content.start < content.end) return onSave(this.pair, content);
      end.setCustomValidity("The span must end after it starts.");
      end.reportValidity();
    });
  }

  open(clip, pair) {
    this.pair = pair;
    this.#clip = clip;
    const content = { ...pair.content, ...pair.draftSpan };
    const { question, answer, type, end } = this.form.elements;
    question.value = content.question;
    answer.value = content.answer;
    question.hidden = ["description", "options"].includes(pair.part);
    this.form.classList.toggle("of-a-part", Boolean(pair.part));
    const names = new Set([content.type ?? "", ...this.types]);
    type.replaceChildren(...[...names].sort().map(name => new Option(typeName(name), name)));
    type.value = content.type ?? "";
    end.max = Math.max(clip.duration, content.end);
    this.setSpan(content);
  }

  get span() {
    const { start, end } = this.form.elements;
    return { start: Number(start.value), end: Number(end.value) };
  }

  setSpan({ start, end }) {
    this.form.elements.start.value = start ?? 0;
    this.form.elements.end.value = end ?? this.#clip.duration;
    this.form.elements.end.setCustomValidity("");
  }

  focus(field) {
    const input = this.form.elements[field];
    input.focus();
    if (field === "answer") input.select();
  }

  close() { this.pair = null; }

  #content() {
    const { question, answer, type } = this.form.elements;
    const { start, end } = this.span;
    const stillWhole = this.pair.content.start === null && start === 0 && end === this.#clip.duration;
    return {
      question: question.value.trim(),
      answer: answer.value.trim(),
      type: type.value || null,
      ...(stillWhole ? { start: null, end: null } : { start, end }),
    };
  }
}

export const typeName = type => (type === "yes_no" ? "yes/no" : type || "automatic type");
