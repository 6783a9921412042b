"""Answers Drover's requests, each on a thread of its own. process.go describes the messages."""

from __future__ import annotations

import atexit
import json
import os
import queue
import signal
import threading
import traceback
from typing import Any, BinaryIO, Callable

from ansible.utils.display import Display

from . import codec, failure, inventory, loading, templates, undefined

OPERATIONS: dict[str, Callable[..., Any]] = {
    "configure": loading.configure,
    "describe": loading.describe,
    "apply": templates.apply,
    "lookup": templates.lookup,
    "inventory": inventory.parse,
}


class Server:
    def __init__(self, replies: BinaryIO) -> None:
        self.replies = replies
        self.writing = threading.Lock()
        self.answers: dict[int, queue.SimpleQueue[dict[str, Any]]] = {}

    def send(self, **message: object) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self.writing:
            self.replies.write(line)
            self.replies.flush()

    def receive(self, message: dict[str, Any]) -> None:
        if "op" in message:
            self.answers[message["id"]] = queue.SimpleQueue()
            threading.Thread(target=self.work, args=(message,), daemon=True).start()
        else:
            self.answers[message["id"]].put(message)

    def work(self, request: dict[str, Any]) -> None:
        number, asking = request["id"], threading.Lock()

        def ask(question: str, *arguments: object) -> Any:
            with asking:
                answers = self.answers.get(number)
                if answers is None:
                    raise RuntimeError("variables were read after the call that they belong to had ended")
                self.send(id=number, op=question, data=arguments)
                answer = answers.get()
            if "error" in answer:
                raise RuntimeError(answer["error"])
            return codec.decode(answer["data"][0], ask)

        try:
            result = OPERATIONS[request["op"]](*codec.decode(request["data"], ask))
            self.send(id=number, data=[result])
        except BaseException as error:  # a plugin's sys.exit() too
            reason = undefined.reason_for(error)
            self.send(id=number, error=reason or failure.explain(error), undefined=reason is not None)
        finally:
            with asking:
                del self.answers[number]

    def take_over_display(self) -> None:
        """Sends Drover what plugins mean the operator to see."""

        def warn(msg: object, *_: object, **__: object) -> None:
            if f"'{codec.Remote.__name__}'" not in str(msg):  # that Ansible makes a dict of one is no news
                self.send(warning=str(msg))

        def deprecate(msg: object, *_: object, **__: object) -> None:
            self.send(warning=str(msg), deprecation=True)

        def warn_of_error(msg: object, exception: BaseException, **_: object) -> None:
            warn(f"{msg or ''} {failure.explain(exception)}".strip())

        display = Display()
        display.warning, display.error, display.display = warn, warn, warn
        display.deprecated, display.error_as_warning = deprecate, warn_of_error


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    for pipe in requests, replies:
        os.set_inheritable(pipe.fileno(), False)
    server = Server(replies)
    server.take_over_display()
    try:
        for line in requests:
            server.receive(json.loads(line))
    except BaseException:
        traceback.print_exc()
    finally:
        # The run is over. Whatever a plugin is still waiting for ends with it.
        atexit._run_exitfuncs()
        os.killpg(0, signal.SIGKILL)
