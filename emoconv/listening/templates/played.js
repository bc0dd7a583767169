// An answer is saved only once each sample has been played through, without skipping.
const form = document.querySelector("form");
const notice = document.querySelector("#unplayed");
const players = [...document.querySelectorAll("audio.sample")];

function playedThrough(player) {
  let seconds = 0;
  for (let range = 0; range < player.played.length; range++) {
    seconds += player.played.end(range) - player.played.start(range);
  }
  return seconds >= player.duration - 0.15;
}

form.addEventListener("submit", (event) => {
  form.elements.played.value = players.every(playedThrough);
  if (form.elements.played.value === "false") {
    event.preventDefault();
    notice.hidden = false;
  }
});
for (const player of players) player.addEventListener("ended", () => (notice.hidden = true));
document.addEventListener("play", (event) => {
  for (const player of document.querySelectorAll("audio")) if (player !== event.target) player.pause();
}, true);
