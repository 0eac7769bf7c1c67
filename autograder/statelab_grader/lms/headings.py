"""What a column holds, going by its heading in English or Korean."""

import re

from statelab_grader.course.students import normalized

_SPELLINGS = {
    "login": "sisloginid login logins loginid loginname username user netid account"
    " 아이디 로그인 로그인id 로그인아이디 사용자아이디 사용자명 사용자이름 계정",
    "number": "studentid studentnumber studentno idnumber sisuserid userid matriculationnumber"
    " 학번 학생번호 학생id 사용자id id번호 식별번호",
    "id": "id",
    "student": "student 학생",
    "name": "name fullname studentname displayname 성명 학생명 학생이름 전체이름",
    "first": "firstname first givenname forename 이름",
    "last": "lastname last surname familyname 성",
    "email": "email emailaddress mail 이메일 이메일주소 메일 메일주소 전자우편",
    "role": "role roles 역할",
    "section": "section",
    "identifier": "identifier 식별자",
    "grade": "grade 성적 점수",
    "maximum": "maximumgrade 최고성적 최대성적 최고점수 최대점수 만점",
    "submitted": "lastmodifiedsubmission submitted submittedat submissiontime submissiondate"
    " timestamp time handedin 제출 제출일 제출일시 제출시각 제출시간",
    "graded": "lastmodifiedgrade",
}
_MEANINGS = {word: name for name, words in _SPELLINGS.items() for word in words.split()}


def meaning(heading: str) -> str | None:
    word = normalized(heading[:200])
    if word in _MEANINGS:
        return _MEANINGS[word]
    if "수정" in word:  # "last modified", of the submission or of the grade
        return "submitted" if "제출" in word else "graded" if re.search("성적|채점", word) else None
    # "학번 (Student ID)", "Email (school)"
    before, bracket, _ = heading.partition("(")
    return (
        _MEANINGS.get(normalized(before)) if bracket and not re.search(r"\d\)", heading) else None
    )
