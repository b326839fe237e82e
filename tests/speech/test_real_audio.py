"""Files, noise and the cache, against answers from arithmetic and the standard library."""

import io
import math
import wave

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from walla.channels.speech.acoustics import PAUSE, mix, telephone
from walla.channels.speech.audio import RATE, BrokenAudio, decode, encode, power
from walla.channels.speech.cache import Cache
from walla.errors import WallaError
from walla.language.aloud import pronounceable


def tone(hertz, rate=RATE, seconds=1):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate)).astype(np.float32)


def decibels(sound, against):
    return 10 * math.log10(power(sound) / power(against))


def written(samples, rate, subtype, format="WAV"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format)
    return file.getvalue()


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000])
@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW"])
def test_any_ordinary_wav_is_read(rate, channels, subtype):
    sound = decode(written(np.tile(tone(440, rate)[:, None], channels), rate, subtype), 10)
    assert decibels(sound - tone(440), tone(440)) < -25


@pytest.mark.parametrize("unknown", [b"\xff" * 4, bytes(4)])
def test_a_streamed_wav_of_unknown_length_is_read(unknown):
    wav = encode(tone(440))
    assert len(decode(wav[:4] + unknown + wav[8:40] + unknown + wav[44:], 10)) == RATE


@pytest.mark.parametrize(
    ("subtype", "format"), [("PCM_16", "FLAC"), ("VORBIS", "OGG"), ("MPEG_LAYER_III", "MP3")]
)
def test_a_long_compressed_file_is_read_without_seams(subtype, format):
    stereo = np.tile(tone(440, 44_100, 4)[:, None], 2)
    sound = decode(written(stereo, 44_100, subtype, format), 10)
    assert decibels(sound - tone(440, seconds=4), tone(440)) < -30


def test_the_standard_library_reads_what_bots_get():
    with wave.open(io.BytesIO(encode(tone(440), 8000))) as file:
        assert file.getparams()[:4] == (1, 2, 8000, 8000)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (encode(tone(440))[:44], "is empty"),
        (encode(tone(440))[:30], "damaged"),
        (b"<html>", "not a WAV"),
        (written([0, math.nan], RATE, "FLOAT"), "not numbers"),
        (written([3e38, 3e38], RATE, "FLOAT"), "not numbers"),
        (written([0.0], 1, "FLOAT"), "rate outside"),
        (encode(tone(440, seconds=3)), "over 2 s"),
    ],
    ids=range(8),
)
def test_broken_audio_is_named(data, message):
    with pytest.raises(BrokenAudio, match=message):
        decode(data, 2)


@given(st.integers(0, 43), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_sound_or_a_plain_error(place, damage):
    wav = encode(tone(440)[:400])
    try:
        sound = decode(wav[:place] + damage + wav[place + len(damage) :], 10)
    except BrokenAudio:
        return
    assert np.isfinite(sound).all()


@pytest.mark.parametrize("noise", ["white", "pink", tone(3000) * math.sqrt(8)], ids=range(3))
@pytest.mark.parametrize("snr_db", [-5, 10, 30])
def test_noise_has_the_ratio_asked_for_whatever_the_pauses(noise, snr_db):
    speech = np.concatenate([tone(440), np.zeros(2 * RATE, np.float32)])
    clean, noisy = mix(speech, None, noise, 1), mix(speech, snr_db, noise, 1)
    assert decibels(clean[PAUSE : PAUSE + RATE], noisy - clean) == pytest.approx(snr_db, abs=0.05)


def test_pink_noise_has_equal_power_in_each_octave():
    spectrum = np.abs(np.fft.rfft(mix(np.zeros(20 * RATE, np.float32), 0, "pink", 1))) ** 2
    low, high = (spectrum[start : 2 * start].sum() for start in (4000, 64_000))
    assert low / high == pytest.approx(1, abs=0.1)


def test_a_telephone_passes_only_its_band():
    low, middle, high = (decibels(telephone(tone(f)), tone(f)) for f in (80, 1000, 6000))
    assert max(low, high) < -30 < -0.5 < middle


def test_dates_and_amounts_are_read_out_as_people_do():
    assert pronounceable("$1,200.50 on 2027-03-04") == "1,200.50 dollars on March 4, 2027"
    assert pronounceable("16:30, 09:00 or 5:00 pm") == "4:30 pm, 9 am or 5 pm"


def test_the_cache_keeps_to_its_limit_and_drops_what_was_used_longest_ago(tmp_path):
    cache = Cache(tmp_path / "cache", 2 << 20)
    for number in range(100):
        cache.put(str(number), bytes(50_000))
        assert cache.get("0")
    assert cache.get("1") is None
    assert cache.get("70") == bytes(50_000)
    assert cache.path.stat().st_size <= (2 << 20) + 60_000


def test_a_cache_of_no_size_leaves_the_disk_alone(tmp_path):
    assert Cache(tmp_path / "cache", 0).recall("key", lambda: b"made") == b"made"
    assert not (tmp_path / "cache").exists()


def test_a_damaged_cache_says_what_to_do(tmp_path):
    (tmp_path / "cache.db").write_text("not a database " * 100)
    with pytest.raises(WallaError, match="Delete it"):
        Cache(tmp_path / "cache.db", 1000).get("key")
