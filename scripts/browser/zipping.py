"""Files as a zip, which is the same whenever they are."""

import io
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(ZipInfo(name), files[name], ZIP_DEFLATED)
    return buffer.getvalue()
