# Server-side configuration: atlantis server --repo-config repos.yaml
#
# The server needs trueplan on its PATH, and the organisation's policy in /etc/trueplan.
repos:
  - id: /.*/
    workflow: trueplan
    # A repository that could pick or write its own workflow could leave trueplan out.
    allowed_overrides: []
    allow_custom_workflows: false

workflows:
  trueplan:
    plan:
      steps:
        - init
        - run: >-
            "terraform$ATLANTIS_TERRAFORM_VERSION" workspace select -no-color -or-create "$WORKSPACE"
        - run: >-
            trueplan run --
            "terraform$ATLANTIS_TERRAFORM_VERSION" plan -input=false -no-color -out="$PLANFILE"
    apply:
      steps:
        - run: >-
            trueplan run --
            "terraform$ATLANTIS_TERRAFORM_VERSION" apply -input=false -no-color "$PLANFILE"
        # Atlantis counts a plan as pending while its file exists.
        - run: rm -f "$PLANFILE"
