"""What a file is, by its first bytes, since endings are often wrong."""

import re

from tabwitness.errors import InputError

START_BYTES = 512
_SAS = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
_FORMATS = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\x00\x00|FEA1.{0,60}\x00|\xff\xff\xff\xff...\x00",
    "xls": rb"\xd0\xcf\x11\xe0",
    # Before Stata 13: the format's number, the byte order and a 1.
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01.{0,6}\x00",
    "sav": rb"\$FL[23]@\(#\)",
    "por": rb".{40}ASCII SPSS PORT FILE|.{456,}SPSSPORT",
    "sas7bdat": re.escape(_SAS),
    "xpt": rb"HEADER RECORD\*{7}LIB(RARY|V8)",
}
_UNPACK, _EXPORT = "Unpack it first.", "Export its table as CSV or Parquet."
_OTHERS = {
    rb".{257}ustar[\x00 ][0 ]": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    rb"\x04\x22\x4d\x18": ("compressed with LZ4", _UNPACK),
    rb"\x1f\x9d": ("packed with Unix compress", _UNPACK),
    rb"SQLite format 3\x00|.{8}DUCK.\x00": (
        "a database inside an archive, a pipe or a folder of parts",
        "Pass the database's own file.",
    ),
    rb"%PDF-\d": ("a PDF document", _EXPORT),
    rb"\x89HDF\r\n": ("an HDF5 or netCDF file", _EXPORT),
    rb"CDF[\x01\x02\x05]\x00": ("a netCDF file", _EXPORT),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB file", _EXPORT),
    rb"\x93NUMPY": ("a NumPy array", _EXPORT),
    rb"\x80[\x04\x05]\x95|\x80[\x02\x03][c\]}(]": ("a Python pickle (unsafe to load)", _EXPORT),
    rb"(RD[AX][23]\n)?X\n\x00\x00\x00[\x02\x03]": ("an R data file", _EXPORT),
    rb"Obj\x01": ("an Avro file", _EXPORT),
    rb"ORC[\x00-\x08\x0b\x0c\x0e-\x1f]|ORC..\x00": ("an ORC file", _EXPORT),
    rb"\x00\x01\x00\x00Standard (Jet|ACE) DB": ("an Access database", _EXPORT),
    rb"PARE.{0,8}[\x00-\x08]": ("an encrypted Parquet file", "Decrypt it first."),
    rb"\x00{12}\xc2\xea\x81\x63": ("a SAS catalog of formats", "Pass the sas7bdat file."),
    rb"\*\*COMPRESSED\*\* \*\*COMP": ("a SAS CPORT file", _EXPORT),
    rb".{8}ENCRYPTEDSAV": ("an SPSS file with a password", "Save it without one."),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the file with: git lfs pull"),
}


def format_of(start: bytes, name: str) -> str | None:
    """A format or a packing, or None for what may be text. Refuses what is known and not read."""
    for format, signature in _FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return format
    for signature, (what, advice) in _OTHERS.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name} is {what}, which tabwitness cannot read. {advice}")
    return None


def workbook_format(members: list[str], name: str) -> str | None:
    """Of a zip archive, or None if it is an archive of files."""
    parts = {member.replace("\\", "/").lower() for member in members}
    if {"mimetype", "content.xml"} <= parts:
        return "ods"
    if parts & {"word/document.xml", "ppt/presentation.xml"}:
        raise InputError(f"{name} is a Word or PowerPoint document. {_EXPORT}")
    if "index/document.iwa" in parts:
        raise InputError(f"{name} is an Apple Numbers or Pages document. {_EXPORT}")
    if "[content_types].xml" in parts or any(re.match(r"xl/.*\.(xml|bin)$", p) for p in parts):
        return "xlsx"
    return None
