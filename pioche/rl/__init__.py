"""FreeCell and Djardin as learning environments, with action masks. Needs the `rl` extra."""

from pioche.engine.extras import import_extra

for _library in "gymnasium", "pettingzoo", "PIL":
    import_extra(_library, extra="rl", purpose="A learning environment")

import gymnasium  # noqa: E402

from pioche.rl.environments import MultiAgentEnv, SingleAgentEnv  # noqa: E402
from pioche.rl.episodes import as_bot  # noqa: E402
from pioche.rl.freecell import FreeCellEnv, FreeCellVectorEnv  # noqa: E402

__all__ = ["FreeCellEnv", "FreeCellVectorEnv", "MultiAgentEnv", "SingleAgentEnv", "as_bot"]

gymnasium.register("pioche/Djardin-v1", entry_point="pioche.rl.environments:make_env")
gymnasium.register(
    "pioche/FreeCell-v0",
    entry_point="pioche.rl:FreeCellEnv",
    vector_entry_point="pioche.rl:FreeCellVectorEnv",
)
