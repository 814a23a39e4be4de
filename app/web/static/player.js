// Every held clip has its own loaded <video>, so that showing the next one is only a swap.
import { $, address } from "./common.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 3];
const SPEED = "clipquiz:speed";
const SOUND = "clipquiz:sound";

export class Player {
  #videos = new Map();
  #clip = null;
  #paused = false;

  constructor() {
    $("#seek").addEventListener("input", ({ target }) =>
      this.seek(this.#clip.start + target.value * (this.#clip.end - this.#clip.start)));
    const follow = () => { this.#follow(); requestAnimationFrame(follow); };
    follow();
  }

  get #video() { return this.#videos.get(this.#clip?.id); }
  get #speed() { return Number(localStorage.getItem(SPEED) ?? 1); }
  get time() { return this.#video.currentTime; }

  get watched() {
    const { played } = this.#video;
    return Array.from({ length: played.length }, (_, i) => played.end(i) - played.start(i)).reduce((a, b) => a + b, 0);
  }

  show(clip, held) {
    for (const each of held) if (!this.#videos.has(each.id)) this.#load(each);
    if (clip !== this.#clip) {
      this.#video?.classList.remove("current");
      this.#video?.pause();
      this.#clip = clip;
      this.#paused = false;
      if (clip) {
        this.#video.classList.add("current");
        if (this.time > clip.start + 0.01) this.seek(clip.start);
        $("#filmstrip img").src = address(clip.filmstrip);
        this.#apply();
      }
    }
    for (const [id, video] of this.#videos) {
      if (held.some(each => each.id === id)) continue;
      this.#videos.delete(id);
      video.remove();
      video.removeAttribute("src");
      setTimeout(() => video.load(), 200); // frees its decoder and connection, after the swap
    }
  }

  seek(time) {
    this.#video.currentTime = Math.min(Math.max(time, this.#clip.start), this.#clip.end - 0.001);
  }

  step(frames) {
    if (!this.#paused) this.togglePause();
    // Aims at the middle of a frame: its edge may round to the neighbour.
    const length = this.#clip.frameSeconds;
    this.seek((Math.floor(this.time / length + 0.001) + frames + 0.5) * length);
  }

  togglePause() {
    this.#paused = !this.#paused;
    this.#apply();
  }

  changeSpeed(steps) {
    localStorage.setItem(SPEED, SPEEDS[SPEEDS.indexOf(this.#speed) + steps] ?? this.#speed);
    this.#apply();
  }

  toggleSound() {
    localStorage.setItem(SOUND, this.#video.muted);
    this.#apply();
  }

  #load(clip) {
    const video = Object.assign(document.createElement("video"), {
      preload: "auto", playsInline: true, muted: true, src: address(clip.video), currentTime: clip.start,
    });
    this.#videos.set(clip.id, video);
    video.onended = video.ontimeupdate = () => this.#loop();
    video.onerror = () => setTimeout(() => {
      if (!video.isConnected) return;
      video.load(); // the connection may be back
      video.currentTime = clip.start;
      if (video === this.#video) this.#apply();
    }, 3000);
    $("#stage").prepend(video);
    new Image().src = address(clip.filmstrip);
  }

  #apply() {
    const video = this.#video;
    video.defaultPlaybackRate = video.playbackRate = this.#speed;
    // Browsers refuse to play sound before the first key press or click.
    video.muted = localStorage.getItem(SOUND) !== "true" || !navigator.userActivation.hasBeenActive;
    if (this.#paused) video.pause();
    else video.play().catch(() => {});
    $("#speed").textContent = `${this.#speed}×`;
    $("#pause-label").textContent = this.#paused ? "Play" : "Pause";
    $("#sound-label").textContent = video.muted ? "Unmute" : "Mute";
  }

  #loop() {
    const video = this.#video;
    if (!video || this.#paused || !(video.ended || this.time >= this.#clip.end - 0.02)) return;
    this.seek(this.#clip.start);
    video.play().catch(() => {});
  }

  #follow() {
    if (!this.#video) return;
    this.#loop();
    const { start, end } = this.#clip;
    const clock = `${this.time.toFixed(1)} / ${end.toFixed(1)} s`;
    $("#stage p").hidden = !this.#video.error;
    if ($("#clock").textContent === clock) return; // repainting ten times a second is enough
    $("#clock").textContent = clock;
    $("#seek").value = (this.time - start) / (end - start);
  }
}
