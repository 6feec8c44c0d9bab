"""A half goes up in a course too, but never in a grade that was released."""

COURSE = 'roster = "roster.csv" / [[assignment]] / name = "A" / marks = "marks.csv" / column = "A (1)" / out_of = 50'
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,A (1) / Points Possible,,,,,50 / "
    '"Ruiz, Ana",1,11,ana,One,{} / "Ode, Ben",2,12,ben,One,{}'
)
MARKS = "student,mark / ana,71.25/100 / ben,78.125/100"


def test_a_half_goes_up_in_the_grade_and_in_the_upload(small):
    result = small.write(course=COURSE, roster=CANVAS.format("", ""), marks=MARKS).run()
    assert result.grades["grade"].tolist() == result.totals["total"].tolist() == [71.25, 78.13]
    assert result.upload["A (1)"].tolist()[1:] == [35.63, 39.07]


def test_frozen_grades_that_were_rounded_down_stay_here_and_on_the_platform(small):
    small.write(
        course=f'overrides = "overrides.csv" / {COURSE} / frozen = "released.csv"',
        roster=CANVAS.format(35.62, 39.06),
        marks="student,mark / ana,71.25/100 / ben,60/100",
        overrides="student,assignment,grade,reason / ben,A,12.5/16,appeal",
        released="student,assignment,grade,work,note / ana,A,71.25,71.25, / ben,A,78.12,60,overridden from 60.00",
    )
    result = small.run()
    assert result.grades["grade"].tolist() == [71.25, 78.12]
    assert result.upload["A (1)"].tolist()[1:] == [35.62, 39.06]
    assert not [warning for warning in result.warnings if warning.code.startswith(("upload", "frozen"))]
