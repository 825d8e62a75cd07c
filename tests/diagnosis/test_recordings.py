import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fuzzycore.diagnosis.recordings import RecordingReader

SAMPLES = np.arange(-60, 60).reshape(-1, 2)


def wav(kind=b"RIFF", width=2, stated=None):
    """Two channels, after a chunk of odd length."""
    order, ends = (">", "big") if kind == b"RIFX" else ("<", "little")
    sound = b"".join(v.to_bytes(width, ends, signed=True) for v in SAMPLES.ravel().tolist())
    body = struct.pack(
        f"{order}4sIHHIIHH", b"fmt ", 16, 1, 2, 8000, 16000 * width, 2 * width, 8 * width
    )
    body += struct.pack(f"{order}4sI4s", b"note", 3, b"abc")
    size = 0xFFFFFFFF if kind == b"RF64" else stated or len(sound)
    body += struct.pack(f"{order}4sI", b"data", size) + sound
    if kind == b"RF64":
        body = struct.pack("<4sIQQQI", b"ds64", 28, len(body) + 40, len(sound), 60, 0) + body
    return struct.pack(f"{order}4sI4s", kind, len(body) + 4, b"WAVE") + body


def read(path, data):
    path.write_bytes(data)
    return RecordingReader().read([path])[0]


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("kind", [b"RIFF", b"RIFX", b"RF64"])
def test_a_wav_that_is_cut_anywhere_is_refused(tmp_path, kind, width):
    whole = wav(kind, width)
    for length in range(4, len(whole)):
        with pytest.raises(ValueError, match=r"a\.wav: it is truncated"):
            read(tmp_path / "a.wav", whole[:length])


def test_a_wav_is_judged_by_the_size_of_its_sound(tmp_path):
    with pytest.raises(ValueError, match="240 of 4,000 bytes"):
        read(tmp_path / "a.wav", wav(stated=4000))
    overstated = b"RIFF" + struct.pack("<I", 9999) + wav()[8:]
    for data in (wav(), wav(b"RIFX"), overstated, wav(stated=0xFFFFFFFF)):
        assert_array_equal(read(tmp_path / "a.wav", data).signals, SAMPLES.T / 2**15)


def test_an_archive_that_inflates_too_far_is_refused_unread(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "a.npz", signals=np.zeros((2, 1, 50_000)))
    assert len(RecordingReader().read([tmp_path / "a.npz"])) == 2
    monkeypatch.setattr("fuzzycore.formats.archives.ALWAYS_ALLOWED", 500_000)
    monkeypatch.setattr("zipfile.ZipFile.open", None)
    with pytest.raises(ValueError, match=r"a\.npz: it would inflate .* 100 times"):
        RecordingReader().read([tmp_path / "a.npz"])
