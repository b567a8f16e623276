from edge.pictures.folders import list_photographs

TAKEN = [
    "A.JPG",
    "DJI_0001_W.JPG",
    "Pfeiler ü 2.jpeg",
    "alone.DNG",
    "phone.HEIC",
    "pier_T.png",
    "sensor.pgm",
    "mosaics/a.jpg",
    "sub/A.JPG",
    "thumb creek/a.jpg",
]
PASSED_OVER = {
    "not a picture": ["flight.MP4", "notes.txt", "Thumbs.db", "data/log.db"],
    "hidden": ["._A.JPG", ".thumbnails/a.png", "__MACOSX/A.JPG"],
    "thumbnail": ["A_thumb.jpg", "MISC/THM/a.jpg", "thumbnails/a.jpg"],
    "twin of another picture": ["a.dng"],
    "false-colour thermal": ["DJI_0001_T.JPG"],
    "our own output": ["out/A-1.mask.png", "out/A-1.overlay.jpg", "out/A-1.brisque.png"],
}


def test_a_folder_gives_its_photographs_and_counts_the_rest(tmp_path):
    site = tmp_path / "pier-4"
    for name in [
        *TAKEN,
        *(name for names in PASSED_OVER.values() for name in names),
        "data/pictures/a/b.jpg",
        "data/mosaics/a/surface-1.jpg",
    ]:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).touch()
    (site / "sub/loop").symlink_to(site)

    listing = list_photographs([site])

    assert [photo.path.relative_to(site).as_posix() for photo in listing.photographs] == TAKEN
    assert {photo.folder_name for photo in listing.photographs} == {"pier-4"}
    assert listing.passed_over == {kind: len(names) for kind, names in PASSED_OVER.items()}
    assert not listing.errors


def test_a_folder_without_photographs_is_an_error(tmp_path):
    assert list_photographs([tmp_path]).errors == [f"{tmp_path}: no photographs in this folder"]
