import re

from tests.support import processes


def test_the_sample_has_every_option_as_it_is_now(tmp_path):
    generated = tmp_path / "sample"
    processes.run(
        processes.command("oslo-config-generator"),
        *("--config-file", processes.PROJECT_ROOT / "etc" / "config-generator.conf"),
        *("--output-file", generated),
    )

    def ours(text):
        """Without the libraries' options, which change with their versions."""
        # In [neutron], keystoneauth's come first.
        text = re.sub(r"(?s)(\[neutron\]\n.*?ironic_vif\n).*?(?=#switch_timeout)", r"\1", text)
        return [part for part in text.split("\n#\n# From ") if part.startswith("ironic_vif")]

    sample = (processes.PROJECT_ROOT / "etc" / "ironic-vif.conf.sample").read_text()
    assert ours(sample)
    names = [
        [
            line.partition(" =")[0]
            for part in ours(text)
            for line in part.splitlines()
            if " =" in line
        ]
        for text in (sample, generated.read_text())
    ]
    assert names[0] == names[1], "run `tox -e samples`"
