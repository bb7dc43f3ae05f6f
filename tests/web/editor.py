"""Starting `structops ui` as a user does, and making the page's calls without a browser."""

import contextlib
import http.client
import json
import re
import subprocess
import sys
from urllib.parse import urlsplit


class Refused(Exception):
    def __init__(self, answer):
        super().__init__(answer["error"])
        self.needs = answer.get("needs")


class Editor:
    def __init__(self, link, process):
        self.link, self.process, self.notes = link, process, []
        self.host, self.top = urlsplit(link)[1:3]

    def request(self, method, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def answer(self, call, job="", /, **given):
        return json.loads(self.request("POST", f"{self.top}api/{call}?job={job}", json.dumps(given))[1])

    def __call__(self, call, /, **given):
        answer = self.answer(call, **given)
        self.notes += answer["notes"]
        if "error" in answer:
            raise Refused(answer)
        return answer["result"]

    def change(self, call, file, /, **given):
        """A call that has to give the file's revision."""
        return self(call, file=file, revision=self("open", name=file)["revision"], **given)

    def edit(self, file, op, **given):
        return self.change("edit", file, edit={"op": op, **given})


@contextlib.contextmanager
def running(*arguments, cwd=None):
    command = [sys.executable, "-m", "structops", "ui", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            link = re.search(r"http://\S+", process.stdout.readline())
            assert link, process.stderr.read()
            yield Editor(link[0], process)
        finally:
            process.kill()
