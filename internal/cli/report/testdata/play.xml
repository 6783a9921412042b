<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="Nobody" tests="0" failures="0" errors="0" skipped="0"></testsuite>
  <testsuite name="Site" tests="5" failures="1" errors="0" skipped="1">
    <testcase classname="web1" name="app : Make folders" file="site.yml" line="4" time="0.25"></testcase>
    <testcase classname="web2" name="app : Make folders" file="site.yml" line="4" time="0.25">
      <skipped message="Conditional result was False"></skipped>
    </testcase>
    <testcase classname="web1" name="Wait" file="site.yml" line="8" time="61"></testcase>
    <testcase classname="web2" name="Wait" file="site.yml" line="8" time="0.25">
      <failure message="&lt;broken&gt; &amp; gone">{&#34;changed&#34;: false, &#34;msg&#34;: &#34;&lt;broken&gt; &amp; gone&#34;}</failure>
    </testcase>
    <testcase classname="web1" name="Tell" file="site.yml" line="15" time="0.25"></testcase>
  </testsuite>
</testsuites>
