// Runs from a key's own timestamp until another clip's name is up and its video has a picture.
window.switchTimes = [];
let latestKey;
addEventListener("keydown", event => {
  const name = () => document.querySelector("#clip-name").textContent;
  const before = name();
  const poll = () => {
    const ready = document.querySelector("video.current")?.readyState >= 2;
    if (ready) switchTimes.push(performance.now() - event.timeStamp);
    else setTimeout(poll, 2);
  };
  latestKey = event;
  setTimeout(() => latestKey === event && name() !== before && poll());
}, true);
