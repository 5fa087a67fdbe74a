"""Every fuzz target, on its seeds and on seeded damage to them. `make fuzz` goes much further."""

from fuzz import seeds
from support import WAVEPORT, FolderTest, run

ROUNDS = {"lexer": 300, "porter": 300, "profile": 300}


class Replay(FolderTest):
    def test_damaged_inputs(self):
        env = {"FUZZ_SCRATCH": str(self.folder), "G_DEBUG": "fatal-criticals"}
        for target in seeds.TARGETS:
            with self.subTest(target):
                inputs = seeds.write(target, self.folder / target)
                program = WAVEPORT.parent / f"tests/fuzz/fuzz_{target}"
                run(program, ROUNDS.get(target, 2000), *inputs, env=env)
