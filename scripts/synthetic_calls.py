"""Random calls, songs, trills, knocks and choruses, each of which can be rendered again with natural variation."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from soundalike.dsp.keypoints.foreground import BANDS, FRAME, FRAME_RATE, RATE, band_power, quiet_power
from soundalike.dsp.keypoints.patches import CENTRE, power_patches, spectrum_patches

FRAMES = 2 * FRAME_RATE
"""The length of a rendition."""

CONTROL_RATE = 4000
"""Contours and envelopes are computed this many times a second."""


def log_uniform(random, low, high):
    return low * (high / low) ** random.random()


def sometimes(random, chance, value):
    return value if random.random() < chance else 0.0


@dataclass(frozen=True)
class Voice:
    """The timbre that the notes of one animal often share."""

    ratios: np.ndarray
    """Each partial's frequency, as a multiple of the pitch."""
    levels: np.ndarray
    noisiness: float
    noise_width: float
    vibrato_depth: float
    vibrato_rate: float
    pulse_depth: float
    pulse_rate: float
    is_struck: bool


@dataclass(frozen=True)
class Note:
    voice: Voice
    seconds: float
    pitch: float
    contour: np.ndarray
    """Octaves from the pitch, at even steps through the note."""
    envelope: np.ndarray
    """dB, likewise."""
    level: float
    gap: float
    """Seconds until the next note starts, from this one's end."""


@dataclass(frozen=True)
class Motif:
    """A few notes, and how they repeat."""

    notes: tuple[int, ...]
    repeats: float
    pause: float
    glide: float
    """Bands by which each repeat rises."""


@dataclass(frozen=True)
class Call:
    notes: list[Note]
    motifs: list[Motif]
    is_steady: bool
    """It goes on for so long that it becomes part of the background, as an insect's song does."""
    chorus: float
    """The power of its many distant neighbours, relative to its own."""


def random_voice(random, pitch):
    timbre = random.choice(["pure", "harmonic", "nasal", "two voices", "noise", "knock"], p=TIMBRE_CHANCES)
    ratios = np.ones(1)
    levels = np.zeros(1)
    if timbre == "harmonic":
        ratios = np.arange(1.0, random.integers(3, 7))
        levels = -random.uniform(2, 20) * (ratios - 1) + random.normal(0, 5, len(ratios))
    elif timbre == "nasal":  # the pitch is a formant, over a lower fundamental
        strongest = random.integers(2, max(3, min(8, pitch // 250)))
        ratios = np.arange(1.0, strongest + random.integers(2, 6)) / strongest
        levels = -random.uniform(4, 22) * np.abs(np.log2(ratios)) + random.normal(0, 4, len(ratios))
    elif timbre != "pure":
        others = 1 if timbre == "two voices" else random.integers(0, 4)
        ratios = np.append(1, 2 ** random.normal(0, 0.3 if timbre == "two voices" else 0.7, others))
        levels = np.append(0, random.uniform(-14, 0, others))
    is_noisy = timbre in ("noise", "knock")
    return Voice(
        ratios,
        levels,
        noisiness=1.0 if is_noisy else sometimes(random, 0.3, random.uniform(0.1, 0.9)),
        noise_width=pitch * (log_uniform(random, 0.08, 0.9) if is_noisy else log_uniform(random, 0.03, 0.4)),
        vibrato_depth=sometimes(random, 0.3, log_uniform(random, 0.015, 0.25)),
        vibrato_rate=log_uniform(random, 12, 220),
        pulse_depth=sometimes(random, 0.3, random.uniform(0.4, 1)),
        pulse_rate=log_uniform(random, 12, 220),
        is_struck=timbre == "knock",
    )


TIMBRE_CHANCES = [0.38, 0.22, 0.12, 0.08, 0.11, 0.09]


def random_note(random, voice, pitch, seconds):
    depth = log_uniform(random, 0.02, 0.55) * (0.3 if voice.noisiness == 1 else 1)
    return Note(
        voice,
        seconds,
        pitch,
        contour=random.normal(0, depth, random.integers(2, 7)),
        envelope=random.normal(0, 4, random.integers(2, 6)),
        level=random.normal(0, 3),
        gap=log_uniform(random, 0.005, 0.15),
    )


def random_call(random):
    form = random.choice(["single", "series", "song", "steady"], p=[0.25, 0.33, 0.32, 0.1])
    pitch = log_uniform(random, 1800, 9000) if random.random() < 0.7 else log_uniform(random, 250, 18_000)
    if form == "steady" and random.random() < 0.7:
        pitch = log_uniform(random, 3500, 20_000)
    voice = random_voice(random, pitch)
    typical_seconds = log_uniform(random, 0.012, 0.45 if form == "single" else 0.25)
    spread = random.uniform(0.05, 0.4)
    notes = []
    motifs = []
    for _ in range(random.integers(2, 5) if form == "song" else 1):
        first = len(notes)
        for _ in range(random.choice([1, 2, 3], p=[0.55, 0.3, 0.15])):
            own_pitch = min(pitch * 2 ** random.normal(0, spread), 20_500)
            own_voice = voice if random.random() < 0.65 else random_voice(random, own_pitch)
            seconds = np.clip(typical_seconds * np.exp(random.normal(0, 0.6)), 0.005, 0.9)
            notes.append(random_note(random, own_voice, own_pitch, seconds))
        repeats = {"single": 1, "series": log_uniform(random, 2, 25), "song": log_uniform(random, 0.6, 6)}
        pause = log_uniform(random, 0.008, 0.5 if form == "series" else 0.15)
        glide = sometimes(random, 0.3 * (form != "steady"), random.normal(0, 0.7))
        motifs.append(Motif(tuple(range(first, len(notes))), repeats.get(form, 200), pause, glide))
    chorus = sometimes(random, 0.7 * (form == "steady"), log_uniform(random, 0.1, 5))
    return Call(notes, motifs, form == "steady", chorus)


def varied_note(random, note, amount, tempo, transposition):
    def near(value, spread=1.0):
        return value * np.exp(random.normal(0, spread * amount))

    voice = replace(
        note.voice,
        levels=note.voice.levels + random.normal(0, 25 * amount, len(note.voice.levels)),
        noisiness=min(1.0, near(note.voice.noisiness)),
        noise_width=near(note.voice.noise_width),
        vibrato_depth=near(note.voice.vibrato_depth, 2),
        vibrato_rate=near(note.voice.vibrato_rate, 0.7),
        pulse_rate=near(note.voice.pulse_rate, 0.7),
    )
    wander = random.normal(0, amount * (0.05 + 1.5 * note.contour.std()), len(note.contour))
    return Note(
        voice,
        near(note.seconds * tempo),
        near(note.pitch * transposition, 0.2),
        contour=near(note.contour, 1.5) + wander,
        envelope=note.envelope + random.normal(0, 18 * amount, len(note.envelope)),
        level=note.level + random.normal(0, 15 * amount),
        gap=near(note.gap * tempo),
    )


def varied(random, call):
    """The same call by another animal, or at another time. A song may take its motifs in another order."""
    amount = random.uniform(0.04, 0.2)
    tempo = np.exp(random.normal(0, 0.8 * amount))
    transposition = np.exp(random.normal(0, 0.35 * amount))
    notes = [varied_note(random, note, amount, tempo, transposition) for note in call.notes]
    motifs = []
    for motif in call.motifs:
        repeats = motif.repeats * np.exp(random.normal(0, 0.35))
        if not call.is_steady and random.random() < 0.1:
            repeats = 1
        pause = motif.pause * tempo * np.exp(random.normal(0, 1.5 * amount))
        motifs.append(replace(motif, repeats=repeats, pause=pause))
    if random.random() < 0.3:
        random.shuffle(motifs)
    return replace(call, notes=notes, motifs=motifs, chorus=call.chorus * np.exp(random.normal(0, 0.7)))


def smooth_curve(points, progress):
    """A curve through evenly spaced points, half way between straight and eased."""
    position = progress * (len(points) - 1)
    eased = position - np.sin(2 * np.pi * position) / (4 * np.pi)
    return np.interp(eased, np.arange(len(points)), points)


def note_samples(random, note):
    voice = note.voice
    times = np.arange(max(8, round(note.seconds * CONTROL_RATE))) / CONTROL_RATE
    progress = times / times[-1]
    vibrato = voice.vibrato_depth * np.sin(2 * np.pi * (voice.vibrato_rate * times + random.random()))
    hz = note.pitch * 2 ** (smooth_curve(note.contour, progress) + vibrato)
    if voice.is_struck:
        envelope = np.exp(-5 * progress)
    else:
        fades = np.minimum(1, 6 * np.minimum(progress, 1 - progress))
        envelope = fades * 10 ** (smooth_curve(note.envelope, progress) / 20)
    envelope *= 1 - voice.pulse_depth * (1 - np.cos(np.pi * voice.pulse_rate * times) ** 4)

    stretch = RATE // CONTROL_RATE
    phase = np.cumsum(np.repeat(hz, stretch) * (2 * np.pi / RATE)).astype(np.float32)
    samples = np.zeros_like(phase)
    for ratio, level in zip(voice.ratios, voice.levels, strict=True):
        amplitude = envelope * 10 ** (level / 20) * np.clip((23_000 - ratio * hz) / 500, 0, 1)
        partial = np.sin(np.float32(ratio) * phase) * np.repeat(amplitude.astype(np.float32), stretch)
        if voice.noisiness:
            noise = slow_noise(random, len(phase), voice.noise_width)
            partial *= 1 - voice.noisiness + voice.noisiness * noise
        samples += partial
    return samples


def slow_noise(random, length, width):
    steps = np.arange(length) * (width / RATE)
    points = random.standard_normal(int(steps[-1]) + 2)
    return np.interp(steps, np.arange(len(points)), points).astype(np.float32)


class Rendition:
    """One performance of a call, as a spectrogram of its power after the way to the microphone."""

    def __init__(self, random, call, speckle):
        """`speckle` is the spectrogram of a long white noise, with a mean of 1."""
        self.random = random
        self.call = varied(random, call)
        self.colour = self._random_colour()
        self.note_powers = [self._note_power(note) for note in self.call.notes]
        self.places = [[] for _ in call.notes]
        """For each note, the frame and the shift in bands of each time that it sounds."""
        direct = self._performed()
        first = random.integers(len(speckle) - len(direct))
        self.power = direct + self._diffuse(direct) * speckle[first : first + len(direct)]

    def _random_colour(self):
        tilt = self.random.normal(-5, 12) * np.linspace(-0.5, 0.5, BANDS)
        ripple = smooth_curve(self.random.normal(0, 2, 14), np.linspace(0, 1, BANDS))
        return (10 ** ((tilt + ripple) / 10)).astype(np.float32)

    def _note_power(self, note):
        power = band_power(np.pad(note_samples(self.random, note), FRAME // 2)) * self.colour + np.float32(1e-20)
        return power * np.float32(10 ** (note.level / 10) / power.max())

    def _performed(self):
        longest = FRAMES // len(self.call.motifs)
        sounded = []
        seconds = 0.0
        for motif in self.call.motifs:
            limit = seconds + longest / FRAME_RATE
            for repeat in range(max(1, round(motif.repeats))):
                for number in motif.notes:
                    shift = int(np.clip(round(motif.glide * repeat), -8, 8))
                    self.places[number].append((round(seconds * FRAME_RATE), shift))
                    sounded.append((number, *self.places[number][-1]))
                    seconds += self.call.notes[number].seconds + self.call.notes[number].gap
                seconds += motif.pause * self.random.uniform(0.88, 1.12)
                if seconds > limit:
                    break
        end = max(frame + len(self.note_powers[number]) for number, frame, _ in sounded)
        canvas = np.zeros((end + (0 if self.call.is_steady else FRAME_RATE // 2), BANDS + 16), np.float32)
        for number, frame, shift in sounded:
            power = self.note_powers[number] * np.float32(self.random.lognormal(0, 0.35))
            canvas[frame : frame + len(power), 8 + shift : 8 + shift + BANDS] += power
        return canvas[:, 8:-8]

    def _diffuse(self, direct):
        """Reverberation, and the chorus behind a steady singer."""
        decay = np.exp(-1 / (FRAME_RATE * log_uniform(self.random, 0.012, 0.13)))
        wetness = log_uniform(self.random, 0.01, 1.5)
        tail = lfilter(np.float32([wetness * (1 - decay)]), np.float32([1, -decay]), direct + np.float32(1e-12), axis=0)
        return tail + np.float32(self.call.chorus) * direct.mean(axis=0)

    def keypoint(self, number, emphasis):
        """The frame and band of a peak of a note. `emphasis` weighs the note's (time, bands), to choose among peaks."""
        places = self.places[number]
        middle = len(places) // 2 + self.random.integers(-(len(places) // 4), len(places) // 4 + 1)
        frame, shift = places[middle if self.call.is_steady else self.random.integers(len(places))]
        blurred = gaussian_filter(self.note_powers[number] ** 0.3, 2, mode="constant", truncate=2)
        progress = np.linspace(0, 1, len(blurred))
        # Peaks are much narrower than the emphasis, which therefore picks one without moving it far.
        in_time = smooth_curve(emphasis[0] + self.random.normal(0, 0.12, len(emphasis[0])), progress)
        in_bands = smooth_curve(emphasis[1], np.linspace(0, 1, BANDS))
        row, band = np.unravel_index(np.argmax(blurred * np.exp(in_time)[:, None] * np.exp(in_bands)), blurred.shape)
        frame += row + round(self.random.normal(0, 1.3))
        band += shift + round(self.random.normal(0, 1))
        return np.clip(frame, 0, len(self.power) - 1), np.clip(band, 0, BANDS - 1)

    def patches(self, notes, emphases):
        """A keypoint's patch for each note with 1 at its centre, the steady part of it, and its band."""
        keypoints = [self.keypoint(number, emphasis) for number, emphasis in zip(notes, emphases, strict=True)]
        frames, bands = np.transpose(keypoints)
        patches = power_patches(self.power, frames, bands)
        steady = spectrum_patches(quiet_power(self.power) * self.call.is_steady, bands)
        centres = patches[CENTRE].mean(axis=(1, 2)) + 1e-12
        return patches / centres[:, None, None], steady / centres[:, None], bands


def matching_patches(random, speckle, count):
    """`Rendition.patches` for `count` keypoints of a new call, in each of two renditions."""
    call = random_call(random)
    notes = np.resize(random.permutation(len(call.notes)), count)
    emphases = [(random.normal(0, 0.15, 4), random.normal(0, 0.3, 7)) for _ in notes]
    # Now and then the match is another note of the call, so that one animal's notes come out alike.
    others = np.where(random.random(count) < 0.2, random.integers(len(call.notes), size=count), notes)
    return [Rendition(random, call, speckle).patches(each, emphases) for each in (notes, others)]
