from soundalike.cli import main

main()
