// How the dashboard calls somebody who is not looking at it: sound, and the tab's title.

import { computed, effect, signal, untracked } from "@preact/signals";
import { preference } from "../lib/preference";
import { lastPage } from "../live/follow";
import { calling, deployment } from "../live/store";
import { absence, identity } from "./session";
import { isCutOff } from "./warnings";

/** In hertz. Rising for an alarm, and falling for a screen that has gone blind. */
const TUNES = { alarm: [660, 880, 1100, 660, 880, 1100], blind: [520, 390, 260], test: [660, 880] };
const NOTE_SECONDS = 0.2;

export const soundIsOn = preference("sound", false);
/** A browser plays nothing until the page has been clicked or typed in. */
const isUnlocked = signal(false);
export const soundIsBlocked = computed(() => soundIsOn.value && !isUnlocked.value);

let audio: AudioContext | undefined;
let busyUntil = 0;

function unlock(): void {
  if (!soundIsOn.peek()) return;
  audio ??= new AudioContext();
  audio.onstatechange = () => {
    isUnlocked.value = audio?.state === "running";
  };
  isUnlocked.value = audio.state === "running";
  void audio.resume();
}

function play(tune: keyof typeof TUNES): void {
  // A burst of alarms sounds once.
  if (!audio || !soundIsOn.peek() || (isUnlocked.peek() && performance.now() < busyUntil)) return;
  if (tune !== "test") busyUntil = performance.now() + (TUNES[tune].length + 2) * NOTE_SECONDS * 1000;
  for (const [index, frequency] of TUNES[tune].entries()) {
    const start = audio.currentTime + index * NOTE_SECONDS;
    const note = new OscillatorNode(audio, { frequency, type: "triangle" });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.4, start + 0.01);
    volume.gain.exponentialRampToValueAtTime(0.01, start + NOTE_SECONDS);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + NOTE_SECONDS);
  }
}

export function toggleSound(): void {
  soundIsOn.value = soundIsBlocked.value || !soundIsOn.value;
  unlock();
  play("test");
}

addEventListener("click", unlock);
addEventListener("keyup", unlock);
// A wall screen's browser may be set up to play without being touched.
unlock();

const isExpired = computed(() => !identity.value && absence.value === "expired");

effect(() => {
  if (lastPage.value) untracked(() => play("alarm"));
});
effect(() => {
  if (isCutOff.value || isExpired.value) untracked(() => play("blind"));
});
effect(() => {
  const waiting = calling.value.length > 0 ? `(${calling.value.length}) ` : "";
  const state = isExpired.value ? "LOGGED OUT · " : isCutOff.value ? "NO CONNECTION · " : waiting;
  const name = deployment.value?.name;
  document.title = `${state}${name && name !== "Roundtable" ? `${name} · ` : ""}Roundtable`;
});
