fill "tags_only" {
  resource     = "aws_launch_template"
  only_changed = [tags, tags_all]
  attributes   = [latest_version]
  reason       = "A template's own tags are not part of any version."
}
