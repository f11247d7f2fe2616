"""Helpers that write input files and read them back."""

import io
import wave
import zipfile
from pathlib import Path

from mutagen.id3 import TCON, TIT2, TPE1
from mutagen.wave import WAVE

from lastfm_clusters.readers.source import read_artists


def write_file(name, content):
    """Write text or bytes to the file `name`, creating its parent directories, and return its path."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def write_audio_file(name, artist, title, genre, byte_count=32_000):
    """Write a WAV file with these tags and `byte_count` bytes of silence, by default two seconds."""
    path = write_file(name, b"")
    with wave.open(str(path), "wb") as audio:
        audio.setparams((1, 2, 8000, 0, "NONE", ""))
        audio.writeframes(bytes(byte_count))
    tagged = WAVE(path)
    tagged.add_tags()
    for frame, text in ((TPE1, artist), (TIT2, title), (TCON, genre)):
        tagged.tags.add(frame(encoding=3, text=text))
    tagged.save()


def make_history_csv(names, year=2024):
    """Return a listening history in CSV with one play in `year` of each artist in `names`."""
    return "artist,track,date\n" + "".join(f"{name},Song,{year}-03-04 10:00\n" for name in names)


def make_zip(members):
    """Return the bytes of a ZIP archive of `members`, a dict of contents by file name."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def read_play_counts(name):
    """Read the input file or directory `name`, and return the play counts by artist."""
    return {artist.name: artist.plays for artist in read_artists(Path(name)).snapshot.artists}


def read_directory(name):
    """Return the bytes of each file in the directory `name`, by file name."""
    return {path.name: path.read_bytes() for path in Path(name).iterdir()}
