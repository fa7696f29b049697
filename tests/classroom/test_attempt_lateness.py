"""The late penalty follows the attempt that is graded, which may not be the last one."""


def test_the_time_is_that_of_the_graded_attempt(
    grade_class, sources_by_score, build_test_zip, write_files, tmp_path
):
    uploads = [
        ("ann", 10, "toy.py", sources_by_score[60]),
        ("ann", 16, "fixed.py", sources_by_score[100]),
        ("bo", 10, "toy.py", sources_by_score[100]),
        ("bo", 16, "data.zip", build_test_zip({"a.csv": "1"})),
        ("cy", 10, "toy.py", sources_by_score[100]),
        ("cy", 16, "toy.py", sources_by_score[0]),
    ]
    files = {
        f"HW_{student}_attempt_2026-10-{day}-10-00-00_{name}": data
        for student, day, name, data in uploads
    }
    process = grade_class(files, "--deadline", "2026-10-14", "--late-penalty", "5%/day")
    assert process.scores == {"ann": 90, "bo": 100, "cy": 100}
    adjustments = "student,file,reason\nann,2026-10-10-10-00-00 toy.py,Asked\n"
    write_files(tmp_path, {"marks/adjustments.csv": adjustments})
    assert grade_class({}).scores == {"ann": 60, "bo": 100, "cy": 100}


def test_the_late_flag_is_that_of_the_graded_attempt(grade_class, sources_by_score):
    files = {
        "ann_1_11_toy.py": sources_by_score[100],
        "ann_LATE_1_31_report.pdf": "%PDF",
        "bo_2_12_toy.py": sources_by_score[60],
        "bo_LATE_2_32_toy-1.py": sources_by_score[100],
    }
    assert grade_class(files, "--late-penalty", "10%").scores == {"ann_1": 100, "bo_2": 90}
