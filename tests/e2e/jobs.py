"""Settings and waits for tests of long work."""

from rig import until

SECRET = {"SEMEL_SECRET": "5e" * 32}
ASYNC = '[[route]]\npath = "/payments"\nmode = "async"\n'
STEPS = ("reserve", "charge", "ship")


def saga(api, idempotent=True, attempts=3, route='authorize = "none"', step="", lease="30s", steps=STEPS):
    text = f'[[route]]\npath = "/payments"\nsaga = "order"\nlease = "{lease}"\n{route}\n'
    text += f'[[saga]]\nname = "order"\nattempts = {attempts}\n'
    for name in steps:
        text += f'[[saga.step]]\nname = "{name}"\naction = "{api.url}/{name}"\ncompensate = "{api.url}/undo-{name}"\n'
        text += f"idempotent = {str(idempotent).lower()}\n{step}\n"
    return text


def script(api, **by_path):
    """Each path's next calls get these, and later ones 201. Each is a status, `reply`'s arguments, or a function."""
    waiting = {"/" + name.replace("_", "-"): list(answers) for name, answers in by_path.items()}

    def answer(call):
        next_one = waiting[call.path].pop(0) if waiting.get(call.path) else 201
        if callable(next_one):
            next_one(call)
        else:
            call.reply(*(next_one if isinstance(next_one, tuple) else [next_one]))

    api.script = answer


def paths(api):
    return [call.path[1:] for call in api.calls]


def page(semel, accepted, headers=None):
    return semel.get(accepted.headers["Location"], headers).json


def outcome(semel, accepted, headers=None):
    """The status page, once the job has come to rest."""
    at_rest = ("completed", "failed", "needs_attention")
    return until(lambda: (now := page(semel, accepted, headers))["status"] in at_rest and now)


def start_worker(prepare, config, **options):
    worker = prepare(config, **{"env": SECRET, "listen": None} | options)
    worker.command = "worker"
    return worker.start()
