"""The build and `west hbs-sign` with a key on a server."""

from tests.support.build_folder import Keys, Workspace, succeed


def test_a_build_signs_through_a_server_unless_the_key_is_for_releases(team):
    keys = Keys(team.folder)
    team.keygen("release", "--release")
    tables = (f"[keys.{n}]\nkey = '{n}.key'\nallow = ['cert:ci']\n" for n in ("product", "release"))
    url = f"{team.serve(''.join(tables)).url}/keys"
    workspace = Workspace(team.folder / "top", keys)

    succeed(workspace.sign("-k", f"{url}/product"))
    workspace.verify("product", file="zephyr.signed.hex")
    assert keys.used() == 1  # for the bin and the hex together

    workspace.write_recipe(key=f"{url}/product")
    workspace.link(seed="next")
    succeed(workspace.build_step())
    workspace.verify("product")
    assert keys.used() == 2

    workspace.write_recipe(key=f"{url}/release")
    assert "does not spend a release key" in succeed(workspace.build_step())
    assert not workspace.signed()
