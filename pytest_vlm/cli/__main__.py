from pytest_vlm.cli import main

main()
