"""The only picture reader: files in, upright grey frames out."""

from edge.pictures.reader import decode_colour, decode_frame, read_frame

__all__ = ["decode_colour", "decode_frame", "read_frame"]
