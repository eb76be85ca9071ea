import { button, fill, icon } from "../lib/dom.js";
import * as player from "../lib/player.js";

/** A button that plays what `sound` gives, or stops it. Its `play` starts anew. `follow` is as in `player.play`. */
export function playButton(sound, follow, { text, kind = "primary", ...options } = {}) {
  const show = (isPlaying) => {
    if (own.ariaPressed !== String(isPlaying))
      fill(own, icon(isPlaying ? "stop" : "play"), text ?? (isPlaying ? "Stop" : "Play"));
    own.ariaPressed = isPlaying;
  };
  const follower = (time) => (show(time !== null), follow(time));
  const own = button(text ?? "Play", () => player.toggle(own, sound(), follower), {
    kind: `player.${kind}`,
    ...options,
  });
  own.play = (changes) => player.play(own, { ...sound(), ...changes }, follower);
  show(false);
  return own;
}
