def test_cues_survive_an_export(world, cli, elsewhere):
    world.model.cues = {"No peanuts": ["snack"], "Tabs are four wide": ["indent"]}
    world.memory.add("No peanuts", "prefs")
    world.write("facts.md", "- Tabs are four wide\n")
    world.memory.run_due("cues")
    cli("export", world.folder / "out.zip")
    cli.run("import", world.folder / "out.zip", on=elsewhere)
    assert {hit.text for hit in elsewhere.memory.search("snack indent")} == world.model.cues.keys()
